import { type LockError, type LossReason, lostError } from "./errors.js";
import * as events from "./events.js";
import type { Terms } from "./options.js";
import { Watchdog, type Watched } from "./watchdog.js";

/** The right to a key, until it is released or lost. */
export interface Lease extends AsyncDisposable {
  /** The key as it was given, without the prefix. */
  readonly key: string;
  /** The UUID stored in the key. */
  readonly token: string;
  /** A safe integer that is larger at every grant of this key. */
  readonly fence: number;
  /** Aborts, with a `LOCK_LOST` error, when the lease is lost. A release does not abort it. */
  readonly signal: AbortSignal;
  /** True if the lock was still held. Safe to repeat; never rejects. */
  release(): Promise<boolean>;
}

/** A lease as the lock itself sees it. */
export interface OwnLease extends Lease {
  /** Neither released nor lost. */
  readonly held: boolean;
  readonly loss: LockError | undefined;
}

/** What Redis granted, and the means to keep it and give it back. */
export interface Grant {
  readonly key: string;
  readonly token: string;
  readonly fence: number;
  /** When the granting command was sent, on the monotonic clock. */
  readonly sentAt: number;
  renew(): Promise<boolean>;
  release(): Promise<boolean>;
  /** Ends the grant without a word to Redis. */
  abandon(): void;
}

export class HeldLease implements OwnLease, Watched {
  readonly key: string;
  readonly token: string;
  readonly fence: number;
  readonly #grant: Grant;
  readonly #terms: Terms;
  readonly #watchdog: Watchdog;
  readonly #grantedAt = performance.now();
  #controller: AbortController | undefined;
  #releasing: Promise<boolean> | undefined;
  #loss: LockError | undefined;

  constructor(grant: Grant, terms: Terms) {
    this.key = grant.key;
    this.token = grant.token;
    this.fence = grant.fence;
    this.#grant = grant;
    this.#terms = terms;
    this.#watchdog = new Watchdog(this, terms, grant.sentAt);
  }

  /** Made on first use: most callers never look, and an AbortController is not cheap. */
  get signal(): AbortSignal {
    this.#watchdog.check();
    this.#controller ??= new AbortController();
    if (this.#loss) this.#controller.abort(this.#loss);
    return this.#controller.signal;
  }

  get held(): boolean {
    this.#watchdog.check();
    return !this.#loss && !this.#releasing;
  }

  get loss(): LockError | undefined {
    return this.#loss;
  }

  release(): Promise<boolean> {
    if (this.#releasing) return this.#releasing.then(() => false);
    this.#watchdog.check();
    if (this.#loss) return Promise.resolve(false);
    this.#watchdog.stop();
    const heldMs = performance.now() - this.#grantedAt;
    this.#releasing = this.#grant.release().then((held) => {
      if (!held) this.#announceLoss("taken", heldMs);
      else if (events.released.hasSubscribers) events.released.publish({ key: this.key, token: this.token, heldMs });
      return held;
    });
    return this.#releasing;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
  }

  renew(): Promise<boolean> {
    return this.#grant.renew();
  }

  onRenewed(): void {
    if (events.renewed.hasSubscribers) events.renewed.publish({ key: this.key, token: this.token });
  }

  onLost(reason: LossReason): void {
    this.#watchdog.stop();
    this.#announceLoss(reason, performance.now() - this.#grantedAt);
    // The key may still be ours after maxHoldMs, or through a renewal that reaches Redis late.
    const mayLinger = reason === "max_hold" || (reason === "expired" && this.#terms.renew);
    if (mayLinger) void this.#grant.release();
    else this.#grant.abandon();
  }

  #announceLoss(reason: LossReason, heldMs: number): void {
    this.#loss = lostError(this.key, reason);
    this.#controller?.abort(this.#loss);
    if (events.lost.hasSubscribers) events.lost.publish({ key: this.key, token: this.token, heldMs, reason });
  }
}
