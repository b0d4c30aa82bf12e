import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { explain, InputError } from "../errors.js";
import { announce } from "../notice.js";
import { Dialog } from "./dialog.js";
import { Problem } from "./states.js";
import { useTask } from "./use-task.js";

export interface Action {
  /** What it will do, and to which item. The user reads this before confirming. */
  effect: string;
  /** Does it, through `writeOnce`, and gives the news. */
  perform(): Promise<string>;
}

interface ActionDialogProps {
  title: string;
  confirm: string;
  isDangerous?: boolean;
  /** Reads the form. Throws an `InputError` while the form is not complete. */
  plan(): Action;
  onClose(): void;
  /** The form's fields. */
  children?: ComponentChildren;
}

/** Every change goes through this: a form, a sentence that says what will happen, and a button that does it once. */
export function ActionDialog({ title, confirm, isDangerous, plan, onClose, children }: ActionDialogProps): VNode {
  const isOpen = useIsMounted();
  const task = useTask(async () => {
    try {
      announce(await plan().perform());
      if (isOpen()) onClose();
    } catch (error) {
      if (!isOpen()) announce(`${title}: ${explain(error)}`, "bad");
      throw error;
    }
  });
  const effect = effectOf(plan);
  const isMended = task.error instanceof InputError && effect !== undefined;
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="form" onSubmit={task.run}>
        {children}
        <div class="stack outcome">
          <p class="effect" aria-live="polite">
            {effect}
          </p>
          {!isMended && <Problem error={task.error} />}
          <div class="buttons end">
            <button type="button" onClick={onClose}>
              Close
            </button>
            <button type="submit" class={isDangerous ? "primary danger" : "primary"} aria-busy={task.isBusy}>
              {confirm}
            </button>
          </div>
        </div>
      </form>
    </Dialog>
  );
}

function effectOf(plan: () => Action): string | undefined {
  try {
    return plan().effect;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function useIsMounted(): () => boolean {
  const isMounted = useRef(true);
  useEffect(
    () => () => {
      isMounted.current = false;
    },
    [],
  );
  return () => isMounted.current;
}
