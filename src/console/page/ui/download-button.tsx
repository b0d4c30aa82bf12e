import type { VNode } from "preact";
import { download } from "../download.js";
import { explain } from "../errors.js";
import { announce } from "../notice.js";
import { useTask } from "./use-task.js";

interface DownloadButtonProps {
  label: string;
  path: string;
  fields?: Record<string, string>;
  fileName: string;
}

export function DownloadButton({ label, path, fields = {}, fileName }: DownloadButtonProps): VNode {
  const task = useTask(() => download(path, fields, fileName).catch((error) => announce(explain(error), "bad")));
  return (
    <button type="button" aria-busy={task.isBusy} onClick={task.run}>
      {label}
    </button>
  );
}
