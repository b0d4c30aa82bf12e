import { randomUUID } from "node:crypto";
import { Alarm } from "./alarm.js";
import type { Cancellations } from "./cancellations.js";
import { closedError, type LockError, timeoutError, unavailableError } from "./errors.js";
import type { Inbox } from "./inbox.js";
import type { Attempt, KeyStore } from "./key-store.js";
import { HeldLease } from "./lease.js";
import type { Terms } from "./options.js";
import { type Waiter, Waiters } from "./waiters.js";

/** A process may pass the key among its own waiters for this long before the next process has its turn. */
const SLICE_MS = 5;
/** Rechecks cover lost wake-ups, keys that expire or are deleted, and holders that use plain SET NX. */
const RECHECK_MS = 250;
const RECHECK_WITHOUT_INBOX_MS = 25;
const RETRY_MS = 100;
/** A wait that ends with a command unanswered for this long is put down to Redis, not to the holder. */
const SILENCE_MS = 500;

export interface LineParts {
  readonly key: string;
  readonly tokenSuffix: string;
  readonly store: KeyStore;
  readonly inbox: Inbox;
  readonly cancellations: Cancellations;
  /** True for a line that asks Redis once and takes no place in its queue. */
  readonly oneTry: boolean;
  /** Called when nobody holds the key or waits for it any more. */
  onIdle(): void;
}

/**
 * This process's line for one key. However many callers stand in it, it has one place in Redis's queue,
 * and that place goes to whoever is first when the key arrives.
 */
export class Line {
  readonly #parts: LineParts;
  readonly #alarm = new Alarm();
  readonly #waiters: Waiters;
  #serving: Promise<void> | undefined;
  #holder: HeldLease | undefined;
  /** The token with which the line is now asking for the key. */
  #token = "";
  /** Whether Redis may have that token in the key or in the queue. */
  #tokenInRedis = false;
  #turnEndsAt = 0;
  #passedOn = false;
  #lastAttempt: Attempt | undefined;
  #unansweredSince = Infinity;

  constructor(parts: LineParts) {
    this.#parts = parts;
    this.#waiters = new Waiters(parts.cancellations, this.#alarm.ring);
  }

  get key(): string {
    return this.#parts.key;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  join(terms: Terms): Promise<HeldLease> {
    const lease = this.#waiters.add(terms, () => this.#explainTimeout(terms));
    this.#serving ??= this.#serve();
    return lease;
  }

  /** Turns the waiters away, and resolves when their place in Redis is given up. */
  async close(): Promise<void> {
    this.#waiters.refuseAll(closedError(this.#parts.key));
    await this.#serving;
  }

  async #serve(): Promise<void> {
    const { store, inbox } = this.#parts;
    while (this.#waiters.size > 0) {
      const token = randomUUID() + this.#parts.tokenSuffix;
      this.#token = token;
      await this.#waitForKey(token);
      inbox.forget(token);
      if (this.#tokenInRedis) {
        // Everyone left. The key may have been granted meanwhile, and must pass on at once.
        this.#token = "";
        this.#tokenInRedis = this.#passedOn = false;
        const leaving = store.release(token);
        if (this.#waiters.size === 0) await leaving;
      }
    }
    this.#serving = undefined;
    if (!this.#holder) this.#parts.onIdle();
  }

  /** Returns when the first waiter has the key, when no waiter is left, or when the token is of no more use. */
  async #waitForKey(token: string): Promise<void> {
    const { store, inbox, oneTry } = this.#parts;
    this.#alarm.reset();
    // A holder in this process rings when it is done. Redis is only asked if that takes long.
    if (this.#holder) await this.#alarm.sleep(RECHECK_MS);

    for (let first = this.#waiters.first; first; first = this.#waiters.first) {
      const { ttlMs } = first.terms;
      if (inbox.listening) inbox.expect(token, this.#alarm.ring);
      const recheckMs = inbox.listening ? RECHECK_MS : RECHECK_WITHOUT_INBOX_MS;
      const sentAt = performance.now();
      this.#alarm.reset();
      this.#tokenInRedis = true;
      this.#unansweredSince = sentAt;
      const attempt = await store.acquire(token, ttlMs, oneTry ? 0 : this.#waiters.size);
      this.#unansweredSince = Infinity;
      this.#lastAttempt = attempt;

      if (attempt.outcome === "granted") {
        if (this.#admitFirst(attempt.fence, ttlMs, sentAt)) return;
        continue;
      }
      if (attempt.outcome === "failed") {
        if (oneTry || attempt.permanent) this.#waiters.refuseAll(unavailableError(this.#parts.key, attempt.error));
        else await this.#alarm.sleep(RETRY_MS);
      } else if (oneTry && !attempt.unsure) {
        this.#tokenInRedis = false;
        first.refuse(timeoutError(this.#parts.key, 0));
      } else {
        inbox.open();
        await this.#alarm.sleep(Math.min(recheckMs, attempt.retryInMs));
      }
      if (!store.queues) {
        this.#tokenInRedis = false;
        return;
      }
    }
  }

  /** False if the grant is of no use as it is. Asking again with the same token then claims it afresh. */
  #admitFirst(fence: number, ttlMs: number, sentAt: number): boolean {
    this.#holder?.onLost("taken");
    const now = performance.now();
    const first = this.#waiters.first;
    if (now - sentAt > ttlMs / 3) {
      const error = new Error(`Redis took ${Math.round(now - sentAt)} ms to answer, over a third of ttlMs`);
      this.#lastAttempt = { outcome: "failed", error, permanent: false };
      return false;
    }
    if (first?.terms.ttlMs !== ttlMs) return false;
    if (!this.#passedOn) this.#turnEndsAt = now + SLICE_MS;
    this.#admit(first, fence, sentAt);
    return true;
  }

  #admit(waiter: Waiter, fence: number, sentAt: number): void {
    const { key, store } = this.#parts;
    const token = this.#token;
    this.#token = "";
    this.#tokenInRedis = this.#passedOn = false;
    const renew = (): Promise<boolean> => store.renew(token, waiter.terms.ttlMs);
    // One of several holders keeps nobody here waiting, so the line need not know when it leaves.
    const release = (): Promise<boolean> => (store.exclusive ? this.#release(token) : store.release(token));
    const abandon = (): void => (store.exclusive ? this.#vacate() : undefined);
    const lease = new HeldLease({ key, token, fence, sentAt, renew, release, abandon }, waiter.terms);
    if (store.exclusive) this.#holder = lease;
    waiter.admit(lease);
  }

  /** The next waiter's claim follows on the same connection without waiting, so both take one round trip. */
  #release(token: string): Promise<boolean> {
    this.#passedOn = this.#token !== "" && this.#waiters.size > 0 && performance.now() < this.#turnEndsAt;
    this.#tokenInRedis ||= this.#passedOn;
    const released = this.#parts.store.release(token, this.#passedOn ? this.#token : undefined);
    this.#vacate();
    return released;
  }

  #vacate(): void {
    this.#holder = undefined;
    if (this.#serving) this.#alarm.ring();
    else this.#parts.onIdle();
  }

  #explainTimeout({ waitMs }: Terms): LockError {
    const { key } = this.#parts;
    const last = this.#lastAttempt;
    if (last?.outcome === "failed") return unavailableError(key, last.error);
    if (!last || performance.now() - this.#unansweredSince > SILENCE_MS) return unavailableError(key);
    return timeoutError(key, waitMs);
  }
}
