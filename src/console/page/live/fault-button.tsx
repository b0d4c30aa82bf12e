import type { VNode } from "preact";
import { explain } from "../errors.js";
import { announce } from "../notice.js";
import { may, session } from "../session.js";
import { useTask } from "../ui/use-task.js";
import { askLab, type LabRequest } from "./lab.js";

/** Breaks a server for a few seconds. It is there only for the admin, under `stocklock up`. */
export function FaultButton({ label, ...request }: LabRequest & { label: string }): VNode | null {
  const task = useTask(() =>
    askLab(request).then(
      (news) => announce(news, "plain"),
      (error: unknown) => announce(explain(error), "bad"),
    ),
  );
  if (!session.value?.isLab || !may.value.manage) return null;
  const name = request.node && `${label} ${request.node}`;
  return (
    <button type="button" class="small danger" aria-label={name} aria-busy={task.isBusy} onClick={task.run}>
      {label}
    </button>
  );
}
