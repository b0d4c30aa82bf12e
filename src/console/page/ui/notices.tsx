import type { VNode } from "preact";
import { dismiss, notice } from "../notice.js";

/** Fixed to the window, so it can be read wherever the page is scrolled to. */
export function Notices(): VNode {
  const shown = notice.value;
  return (
    <div class="notices" role="status">
      {shown && (
        <div class="notice" data-tone={shown.tone}>
          <span>{shown.text}</span>
          <button type="button" class="small" onClick={dismiss}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
