import type { VNode } from "preact";
import type { AuditRun, AuditStatus } from "../../live/audit-status.js";
import { endpoints } from "../api.js";
import { count, figure, timeWithZone } from "../format.js";
import { announce } from "../notice.js";
import { may } from "../session.js";
import { Card } from "../ui/screen.js";
import { Empty, Loaded, Problem } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { useTask } from "../ui/use-task.js";
import { writeOnce } from "../write.js";
import { AuditFindings } from "./audit-findings.js";
import { percentDone } from "./words.js";

const READ_EVERY_MS = 700;

export function AuditCard(): VNode {
  const load = useLoad([], (signal) => endpoints.value.get<AuditStatus>("/dashboard/audit", { signal }), READ_EVERY_MS);
  const start = useTask(async () => {
    await writeOnce(["audit"], (options) => endpoints.value.write("POST", "/dashboard/audit/start", {}, options));
    announce("The audit is starting. Sales go on meanwhile.", "plain");
  });
  const button = may.value.manage && (
    <button type="button" aria-busy={start.isBusy} onClick={start.run}>
      Run the audit
    </button>
  );
  return (
    <Card title="Audit" actions={button}>
      <Problem error={start.error} />
      <Loaded load={load}>{(status) => <Details {...status} />}</Loaded>
    </Card>
  );
}

function Details({ run, result, failedAt, isOnRequest }: AuditStatus): VNode {
  return (
    <>
      {failedAt !== null && !run && (
        <p class="problem">
          The audit of {timeWithZone(failedAt)} could not finish, because MySQL or a node was unavailable.
          {result && " The verdict below is the one before."}
        </p>
      )}
      {result && <AuditFindings result={result} />}
      {!result && !run && failedAt === null && (
        <Empty>
          {isOnRequest
            ? "Not run. The ledger is long, so the audit runs only when the admin asks."
            : "The first audit is about to start."}
        </Empty>
      )}
      {run && <Progress run={run} />}
    </>
  );
}

function Progress({ run }: { run: AuditRun }): VNode {
  const { node, entries, totalEntries } = run;
  const step =
    entries < totalEntries && run.crossChecked === 0
      ? `has checked ${figure(entries)} of ${count(totalEntries, "entry", "entries")}`
      : "is comparing orders, holds and refunds with the ledger";
  return (
    <div class="audit-progress">
      <progress max={100} value={percentDone(run)} aria-label="Progress of the audit" />
      <small>
        {node} {step}.
      </small>
    </div>
  );
}
