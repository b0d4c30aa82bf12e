import { useSignal } from "@preact/signals";

export interface Task {
  /** For `onClick` or `onSubmit`. It does nothing while the task is running. */
  run(event?: Event): Promise<void>;
  isBusy: boolean;
  /** Of the last run. */
  error: unknown;
}

/** Something that the user starts, and that takes a while. */
export function useTask(work: () => Promise<unknown>): Task {
  const isBusy = useSignal(false);
  const error = useSignal<unknown>();
  async function run(event?: Event): Promise<void> {
    event?.preventDefault();
    if (isBusy.value) return;
    isBusy.value = true;
    error.value = undefined;
    try {
      await work();
    } catch (failure) {
      error.value = failure;
    } finally {
      isBusy.value = false;
    }
  }
  return { run, isBusy: isBusy.value, error: error.value };
}
