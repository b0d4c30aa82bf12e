import type { LossReason } from "./errors.js";
import type { Terms } from "./options.js";

const RETRY_MS = 50;

export interface Watched {
  /** Extends the key for its owner only. False if it has another owner or none. */
  renew(): Promise<boolean>;
  onRenewed(): void;
  onLost(reason: LossReason): void;
}

/**
 * Renews a lease when a third of its TTL remains, and reports its loss before Redis lets anyone else in.
 * Time runs on the monotonic clock from the sending of the last confirmed command, since Redis ran it no earlier.
 */
export class Watchdog {
  readonly #lease: Watched;
  readonly #terms: Terms;
  readonly #holdUntil: number;
  #validUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  /** For `maxHoldMs`. The clock alone would do, but some fake timers, such as node:test's, do not move it. */
  readonly #holdTimer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(lease: Watched, terms: Terms, sentAt: number) {
    this.#lease = lease;
    this.#terms = terms;
    this.#holdUntil = performance.now() + terms.maxHoldMs;
    if (terms.maxHoldMs !== Infinity) {
      this.#holdTimer = setTimeout(() => lease.onLost("max_hold"), terms.maxHoldMs).unref();
    }
    this.#confirm(sentAt);
  }

  /** Reports a loss that is due. Timers cannot be relied on for this: the event loop may have been blocked. */
  check(): void {
    if (!this.#stopped && performance.now() >= this.#endsAt) this.#reportLoss();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    clearTimeout(this.#holdTimer);
  }

  get #endsAt(): number {
    return Math.min(this.#validUntil, this.#holdUntil);
  }

  #reportLoss(): void {
    this.#lease.onLost(this.#holdUntil <= this.#validUntil ? "max_hold" : "expired");
  }

  #confirm(sentAt: number): void {
    const { ttlMs, renew } = this.#terms;
    const expiresAt = sentAt + ttlMs;
    this.#validUntil = expiresAt - marginMs(ttlMs);
    this.#schedule(renew ? expiresAt - ttlMs / 3 : Infinity);
  }

  /** The timer is set for the next renewal, or for the end of the lease if that comes first. */
  #schedule(renewAt: number): void {
    clearTimeout(this.#timer);
    const renews = renewAt < this.#endsAt;
    const delayMs = Math.max(1, Math.ceil((renews ? renewAt : this.#endsAt) - performance.now()));
    this.#timer = setTimeout(() => {
      if (!renews || performance.now() >= this.#endsAt) return this.#reportLoss();
      this.#schedule(Infinity);
      void this.#renew();
    }, delayMs).unref();
  }

  async #renew(): Promise<void> {
    const sentAt = performance.now();
    const owned = await this.#lease.renew().catch(() => "unknown" as const);
    this.check();
    if (this.#stopped) return;
    if (owned === "unknown") {
      this.#schedule(performance.now() + Math.min(RETRY_MS, this.#terms.ttlMs / 20));
    } else if (owned) {
      this.#confirm(sentAt);
      this.#lease.onRenewed();
    } else {
      this.#lease.onLost("taken");
    }
  }
}

/** Room for a timer that fires late, and for clocks that run 1% apart. */
function marginMs(ttlMs: number): number {
  return Math.min(ttlMs / 10, 50) + ttlMs / 100;
}
