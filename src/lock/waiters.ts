import type { Cancellations } from "./cancellations.js";
import * as events from "./events.js";
import type { HeldLease } from "./lease.js";
import type { Terms } from "./options.js";

export interface Waiter {
  readonly terms: Terms;
  admit(lease: HeldLease): void;
  refuse(reason: unknown): void;
}

/** The callers that wait for one key in this process, in order of arrival, each with its deadline and signal. */
export class Waiters {
  readonly #waiting = new Set<Waiter>();
  readonly #cancellations: Cancellations;
  readonly #onDeserted: () => void;

  /** `onDeserted` is called when the last waiter leaves without the key. */
  constructor(cancellations: Cancellations, onDeserted: () => void) {
    this.#cancellations = cancellations;
    this.#onDeserted = onDeserted;
  }

  get size(): number {
    return this.#waiting.size;
  }

  get first(): Waiter | undefined {
    return this.#waiting.values().next().value;
  }

  add(terms: Terms, explainTimeout: () => Error): Promise<HeldLease> {
    return new Promise((resolve, reject) => {
      const { signal, waitMs } = terms;
      const since = performance.now();
      const cancel = (): void => waiter.refuse(signal?.reason);
      const timer = waitMs === Infinity ? undefined : setTimeout(() => waiter.refuse(explainTimeout()), waitMs);
      const leave = (): void => {
        clearTimeout(timer);
        if (signal) this.#cancellations.delete(signal, cancel);
        this.#waiting.delete(waiter);
      };
      const waiter: Waiter = {
        terms,
        admit: (lease) => {
          leave();
          resolve(lease);
          if (!events.acquired.hasSubscribers) return;
          const { key, token, fence } = lease;
          events.acquired.publish({ key, token, fence, waitedMs: performance.now() - since });
        },
        refuse: (reason) => {
          leave();
          if (this.size === 0) this.#onDeserted();
          reject(reason);
        },
      };
      this.#waiting.add(waiter);
      if (signal) this.#cancellations.add(signal, cancel);
    });
  }

  refuseAll(reason: Error): void {
    for (const waiter of this.#waiting) waiter.refuse(reason);
  }
}
