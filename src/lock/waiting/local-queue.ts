import { randomUUID } from "node:crypto";
import { closedError, isTimeout, timeoutError, unavailableError } from "../errors.js";
import type { Attempt, KeyStore, WakeUps } from "../key-store.js";
import type { HeldLease } from "../lease.js";
import type { Terms } from "../options.js";
import type { Queue } from "../take.js";
import { Alarm } from "./alarm.js";
import { AttemptLog } from "./attempt-log.js";
import type { Cancellations } from "./cancellations.js";
import { type Waiter, type WaiterEvents, Waiters } from "./waiters.js";

/** A process may pass the key among its own waiters for this long before the next process has its turn. */
const SLICE_MS = 5;
/** Rechecks cover lost wake-ups, keys that expire or are deleted, and holders that use plain SET NX. */
const RECHECK_MS = 250;
const RECHECK_WITHOUT_WAKE_UPS_MS = 25;
const RETRY_MS = 100;

export type Take = (caller: Waiter, queue: Queue) => Promise<void>;

export interface QueueParts {
  readonly key: string;
  readonly store: KeyStore;
  readonly wakeUps: WakeUps;
  readonly cancellations: Cancellations;
  /** True for a queue that asks Redis once and takes no place in its queue. */
  readonly isOneTry: boolean;
  readonly take: Take;
  /** Called when nobody holds the key or waits for it any more. */
  onEmpty(): void;
}

type State =
  | { name: "nobodyWaits" }
  /** The holder is in this process and will say when it is done. Redis is only asked if that takes long. */
  | { name: "behindHolder"; recheck: NodeJS.Timeout }
  /** The first waiter is in `take`. */
  | { name: "asking"; done: Promise<void> };

const NOBODY_WAITS: State = { name: "nobodyWaits" };

/** The token with which this process asks for the key, and what Redis may know of it. */
interface Request {
  readonly token: string;
  /** `sent`: it may be in the key or in the queue. `passedOn`: the last holder here has put it in the key. */
  stage: "sent" | "passedOn";
}

/**
 * This process's callers for one key. However many they are, they have one place in Redis's queue,
 * and that place goes to whoever is first when the key arrives.
 */
export class LocalQueue implements Queue, WaiterEvents {
  readonly key: string;
  readonly store: KeyStore;
  readonly #parts: QueueParts;
  readonly #waiters: Waiters;
  readonly #alarm = new Alarm();
  readonly #log = new AttemptLog();
  #state: State = NOBODY_WAITS;
  #request: Request | undefined;
  /** Only of an exclusive key. One of several holders keeps nobody here waiting. */
  #holder: HeldLease | undefined;
  #sliceEndsAt = 0;
  #withdrawing: Promise<unknown> | undefined;

  constructor(parts: QueueParts) {
    this.key = parts.key;
    this.store = parts.store;
    this.#parts = parts;
    this.#waiters = new Waiters(parts.cancellations, this);
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  join(terms: Terms): Promise<HeldLease> {
    const lease = this.#waiters.add(terms);
    if (this.#state.name === "nobodyWaits") this.#advance();
    return lease;
  }

  /** Refuses the waiters, and resolves when their place in Redis is given up. */
  async close(): Promise<void> {
    this.#waiters.refuseAll(closedError(this.key));
    if (this.#state.name === "asking") await this.#state.done;
    await this.#withdrawing;
  }

  // Changes of state

  readonly #advance = (): void => {
    if (this.#state.name === "behindHolder") clearTimeout(this.#state.recheck);
    if (this.#waiters.size === 0) this.#rest();
    else if (this.#holder) this.#state = { name: "behindHolder", recheck: setTimeout(() => this.#ask(), RECHECK_MS) };
    else this.#ask();
  };

  #ask(): void {
    this.#state = { name: "asking", done: this.#parts.take(this.#waiters.first as Waiter, this).then(this.#advance) };
  }

  #rest(): void {
    this.#state = NOBODY_WAITS;
    const request = this.#endRequest();
    if (request) {
      // Everyone has left. The key may have been granted meanwhile, and must pass on at once.
      const withdrawing = this.store.withdraw(request.token).then(() => {
        if (this.#withdrawing !== withdrawing) return;
        this.#withdrawing = undefined;
        if (this.#state.name === "nobodyWaits") this.#rest();
      });
      this.#withdrawing = withdrawing;
    } else if (!this.#holder && !this.#withdrawing) this.#parts.onEmpty();
  }

  #endRequest(): Request | undefined {
    const request = this.#request;
    this.#request = undefined;
    if (request) this.#parts.wakeUps.forget(request.token);
    return request;
  }

  // For `take`

  beginAttempt(): { token: string; waiters: number } {
    const { wakeUps, isOneTry } = this.#parts;
    this.#request ??= { token: randomUUID(), stage: "sent" };
    const { token } = this.#request;
    if (wakeUps.isListening) wakeUps.expect(token, this.#alarm.ring);
    this.#alarm.reset();
    this.#log.sent();
    return { token, waiters: isOneTry ? 0 : this.#waiters.size };
  }

  admit(caller: Waiter, lease: HeldLease): void {
    this.#log.answered({ outcome: "granted", fence: lease.fence });
    if (this.#endRequest()?.stage !== "passedOn") this.#sliceEndsAt = performance.now() + SLICE_MS;
    this.#holder?.onLost("taken");
    if (this.store.exclusive) this.#holder = lease;
    caller.admit(lease);
  }

  pause(caller: Waiter, attempt: Attempt): Promise<void> | undefined {
    const { wakeUps, isOneTry } = this.#parts;
    if (attempt.outcome === "granted") {
      this.#holder?.onLost("taken");
      if (caller.isWaiting) this.#log.answeredLate(caller.terms.ttlMs);
      else this.#log.answered(attempt);
      return undefined;
    }

    this.#log.answered(attempt);
    if (!this.store.queues) this.#endRequest();
    if (attempt.outcome === "failed") {
      if (isOneTry || attempt.permanent) this.#waiters.refuseAll(unavailableError(this.key, attempt.error));
      return this.#alarm.sleep(RETRY_MS);
    }
    if (isOneTry && !attempt.unsure) {
      this.#endRequest();
      caller.refuse(timeoutError(this.key, 0, attempt.retryInMs === Infinity));
      return undefined;
    }
    const recheckMs = wakeUps.isListening ? RECHECK_MS : RECHECK_WITHOUT_WAKE_UPS_MS;
    wakeUps.listen();
    return this.#alarm.sleep(Math.min(recheckMs, attempt.retryInMs));
  }

  // For the holder's lease

  /** The next waiter asks on the same connection without waiting for the release, so both take one round trip. */
  nextToken(): string | undefined {
    if (!this.store.exclusive || this.#waiters.size === 0 || performance.now() >= this.#sliceEndsAt) return undefined;
    this.#request = { token: this.#request?.token ?? randomUUID(), stage: "passedOn" };
    return this.#request.token;
  }

  holderLeft(): void {
    if (!this.#holder) return;
    this.#holder = undefined;
    if (this.#state.name === "asking") this.#alarm.ring();
    else this.#advance();
  }

  // For the waiters

  onAllLeft(): void {
    if (this.#state.name === "asking") this.#alarm.ring();
    else this.#advance();
  }

  onDeadline(waiter: Waiter): void {
    // Timers run before sockets are read. If this process was held up, an answer may be there already.
    if (this.#log.isUnanswered) setImmediate(() => this.#timeOut(waiter));
    else this.#timeOut(waiter);
  }

  #timeOut(waiter: Waiter): void {
    const { waitMs } = waiter.terms;
    const error = this.#log.explainTimeout(this.key, waitMs);
    if (this.#parts.isOneTry && isTimeout(error) && this.#log.isUnanswered) {
      // A try may only say "held" if Redis has said so. It gets its time once more.
      setTimeout(() => waiter.refuse(unavailableError(this.key)), waitMs).unref();
    } else waiter.refuse(error);
  }
}
