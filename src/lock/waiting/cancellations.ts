type Cancel = () => void;

/** Puts one listener on a signal, however many waiters share it. Node warns of a leak from the eleventh. */
export class Cancellations {
  readonly #bySignal = new WeakMap<EventTarget, Set<Cancel>>();

  readonly #onAbort = (event: Event): void => {
    for (const cancel of this.#bySignal.get(event.target as EventTarget) ?? []) cancel();
  };

  add(signal: AbortSignal, cancel: Cancel): void {
    const cancels = this.#bySignal.get(signal) ?? new Set();
    if (cancels.size === 0) signal.addEventListener("abort", this.#onAbort);
    this.#bySignal.set(signal, cancels.add(cancel));
  }

  delete(signal: AbortSignal, cancel: Cancel): void {
    const cancels = this.#bySignal.get(signal);
    cancels?.delete(cancel);
    if (cancels?.size === 0) signal.removeEventListener("abort", this.#onAbort);
  }
}
