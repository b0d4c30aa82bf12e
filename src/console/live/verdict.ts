import type { AuditReport } from "../../stock/audit/report.js";
import type { Verdict } from "./state.js";

/** An open dashboard audits a longer ledger only when asked to. */
export const MAX_ENTRIES_UNASKED = 100_000;
/** The rest after an audit, as a multiple of its length. */
const REST_FACTOR = 100;
const MIN_REST_MS = 3000;

type Finding = Pick<Verdict, "outcome" | "detail">;

export interface Auditor {
  countEntries(): Promise<number>;
  audit(): Promise<AuditReport>;
}

/** Never rejects. Past `maxEntries` it leaves the last verdict standing, if there is one. */
export async function reachVerdict(auditor: Auditor, maxEntries: number, last: Verdict | undefined): Promise<Verdict> {
  const startedAt = Date.now();
  const stamp = (finding: Finding): Verdict => {
    const at = Date.now();
    return { ...finding, at, nextAt: at + Math.max(MIN_REST_MS, (at - startedAt) * REST_FACTOR) };
  };
  try {
    if ((await auditor.countEntries()) <= maxEntries) return stamp(describe(await auditor.audit()));
    const tooLong = stamp({ outcome: "unchecked", detail: "the ledger is long, so only on request" });
    return last ? { ...last, nextAt: tooLong.nextAt } : tooLong;
  } catch {
    return stamp({ outcome: "unchecked", detail: "MySQL was away or slow; try stocklock audit" });
  }
}

function describe({ sound, entries, faultCount, faults }: AuditReport): Finding {
  if (sound) return { outcome: "sound", detail: `${entries.toLocaleString("en")} entries` };
  return { outcome: "fault", detail: `${faultCount} found, first ${faults[0]?.code} in ${faults[0]?.sku}` };
}
