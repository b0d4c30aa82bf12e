import { Cancellations } from "./cancellations.js";
import type { LockClient } from "./client.js";
import { closedError, LockError } from "./errors.js";
import { Inbox } from "./inbox.js";
import type { HeldLease, Lease } from "./lease.js";
import { Line } from "./line.js";
import {
  type AcquireOptions,
  type LockOptions,
  readSettings,
  readTerms,
  type Settings,
  type Terms,
  wrongType,
} from "./options.js";
import { RedisKey } from "./redis-key.js";
import { within } from "./within.js";

const ONE_TRY_ANSWER_MS = 2000;
const CLOSE_ANSWER_MS = 1000;

/** A fair, fenced lock on Redis. One instance serves every key. */
export class RedisLock {
  readonly #client: LockClient;
  readonly #settings: Settings;
  readonly #inbox: Inbox;
  readonly #cancellations = new Cancellations();
  readonly #lines = new Map<string, Line>();
  readonly #tries = new Set<Line>();
  #closing: Promise<void> | undefined;

  constructor(client: LockClient, options: LockOptions = {}) {
    if (typeof client?.evalsha !== "function") throw new TypeError("RedisLock needs an ioredis client");
    this.#client = client;
    this.#settings = readSettings(options);
    this.#inbox = new Inbox(client);
  }

  /** Runs `work` under the lock. Rejects with its error, or else with `LOCK_LOST` if the lock was lost meanwhile. */
  async withLock<T>(key: string, work: (lease: Lease) => T | PromiseLike<T>, options?: AcquireOptions): Promise<T> {
    if (typeof work !== "function") throw wrongType("work", "a function", work);
    const lease = await this.#acquire(key, this.#check(key, options));
    let result: T;
    try {
      result = await work(lease);
    } finally {
      await lease.release();
    }
    if (lease.loss) throw lease.loss;
    return result;
  }

  /** Waits its turn for the key, for up to `waitMs`. */
  async acquire(key: string, options?: AcquireOptions): Promise<Lease> {
    return await this.#acquire(key, this.#check(key, options));
  }

  /** One try: null if the key is held or others are queued for it. Rejects if Redis is away. */
  async tryAcquire(key: string, options?: AcquireOptions): Promise<Lease | null> {
    const terms = this.#check(key, options);
    try {
      return await this.#tryOnce(key, terms);
    } catch (error) {
      if (error instanceof LockError && error.code === "LOCK_TIMEOUT" && !terms.signal?.aborted) return null;
      throw error;
    }
  }

  /**
   * Refuses waiting and later callers with `LOCK_CLOSED`, and ends the lock's own connection, not the caller's.
   * Leases that are held stay valid until they are released: their work may still be running.
   */
  close(): Promise<void> {
    if (!this.#closing) {
      this.#inbox.close();
      const closing = [...this.#lines.values(), ...this.#tries].map((line) => line.close());
      this.#closing = within<unknown>(CLOSE_ANSWER_MS, Promise.all(closing), undefined).then(() => {});
    }
    return this.#closing;
  }

  #check(key: string, options: AcquireOptions | undefined): Terms {
    if (typeof key !== "string" || key === "") throw wrongType("key", "a non-empty string", key);
    const terms = readTerms(options, this.#settings.defaults);
    if (terms.signal?.aborted) throw terms.signal.reason;
    if (this.#closing) throw closedError(key);
    return terms;
  }

  #acquire(key: string, terms: Terms): Promise<HeldLease> {
    if (terms.waitMs === 0) return this.#tryOnce(key, terms);
    let line = this.#lines.get(key);
    if (!line) {
      line = this.#newLine(key, false, () => this.#lines.delete(key));
      this.#lines.set(key, line);
    }
    const { maxWaiters } = this.#settings;
    if (line.waiting >= maxWaiters) {
      throw new LockError("LOCK_TIMEOUT", key, `already has ${maxWaiters} waiters in this process (maxWaiters)`);
    }
    return line.join(terms);
  }

  /** A try has a line to itself, so its answer comes from Redis and never waits behind other callers. */
  #tryOnce(key: string, terms: Terms): Promise<HeldLease> {
    const line = this.#newLine(key, true, (idle) => this.#tries.delete(idle));
    this.#tries.add(line);
    return line.join({ ...terms, waitMs: Math.min(terms.waitMs || Infinity, ONE_TRY_ANSWER_MS) });
  }

  #newLine(key: string, oneTry: boolean, onIdle: (line: Line) => void): Line {
    const inbox = this.#inbox;
    const store = new RedisKey(this.#client, this.#settings.prefix + key, inbox.channel);
    return new Line({ key, store, inbox, cancellations: this.#cancellations, oneTry, onIdle });
  }
}
