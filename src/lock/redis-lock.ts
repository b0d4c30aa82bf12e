import type { LockClient } from "./client.js";
import { closedError, LockError, unavailableError } from "./errors.js";
import type { LockState } from "./inspect.js";
import type { Lease, OwnLease } from "./lease.js";
import { Lines } from "./lines.js";
import { reenter, runInside, Stay } from "./modes/reentry.js";
import { combine, lossOf, type MultiLease, takeInOrder } from "./modes/several-keys.js";
import {
  type AcquireOptions,
  type Keys,
  type LockOptions,
  readKeys,
  readSettings,
  readTerms,
  type Settings,
  type Terms,
  wrongType,
} from "./options.js";
import { probe } from "./probe.js";
import { type Topology, topologyOf } from "./topologies/topology.js";
import { within } from "./within.js";

const CLOSE_ANSWER_MS = 1000;
const INSPECT_ANSWER_MS = 2000;

/** A `Lease` for one key, and a `MultiLease` for a list. */
export type LeaseOn<K extends Keys> = K extends string ? Lease : MultiLease;

/** A fair, fenced lock on Redis. One instance serves every key. */
export class RedisLock {
  readonly #settings: Settings;
  readonly #clients: readonly LockClient[];
  readonly #topology: Topology;
  readonly #lines: Lines;
  #closing: Promise<void> | undefined;

  /** A list of clients makes a Redlock over their servers. */
  constructor(client: LockClient | readonly LockClient[], options: LockOptions = {}) {
    this.#settings = readSettings(options);
    this.#clients = [client].flat();
    this.#topology = topologyOf(client, this.#settings.replicas);
    this.#lines = new Lines(this.#topology, this.#settings);
  }

  /** Runs `work` under the lock. Rejects with its error, or else with `LOCK_LOST` if the lock was lost meanwhile. */
  async withLock<T, K extends Keys = string>(
    key: K,
    work: (lease: LeaseOn<K>) => T | PromiseLike<T>,
    options?: AcquireOptions,
  ): Promise<T> {
    if (typeof work !== "function") throw wrongType("work", "a function", work);
    const terms = readTerms(options, this.#settings.defaults);
    const leases = await this.#take(key, terms);
    const stays = leases.map((lease) => new Stay(this, lease, terms.permits));
    let result: T;
    try {
      result = await runInside(stays, () => work(leaseOn(key, leases)));
    } finally {
      await Promise.all(stays.map((stay) => stay.leave()));
    }
    const loss = lossOf(leases);
    if (loss) throw loss;
    return result;
  }

  /** Waits its turn for the key, for up to `waitMs`. */
  async acquire<K extends Keys = string>(key: K, options?: AcquireOptions): Promise<LeaseOn<K>> {
    return leaseOn(key, await this.#take(key, readTerms(options, this.#settings.defaults)));
  }

  /** One try: null if the key is held or others are queued for it. Rejects if Redis is away. */
  async tryAcquire<K extends Keys = string>(key: K, options?: AcquireOptions): Promise<LeaseOn<K> | null> {
    const terms = { ...readTerms(options, this.#settings.defaults), waitMs: 0 };
    try {
      return leaseOn(key, await this.#take(key, terms));
    } catch (error) {
      if (error instanceof LockError && error.code === "LOCK_TIMEOUT" && !terms.signal?.aborted) return null;
      throw error;
    }
  }

  /** Who holds the key, for how long, and how many wait. */
  async inspect(key: string): Promise<LockState> {
    if (typeof key !== "string" || key === "") throw wrongType("key", "a non-empty string", key);
    const asking = this.#topology.inspect(this.#settings.prefix + key).catch((error) => unavailableError(key, error));
    const state = await within(INSPECT_ANSWER_MS, asking, undefined);
    if (!state || state instanceof LockError) throw state ?? unavailableError(key);
    return { ...state, waiters: state.waiters + this.#lines.waitingFor(key) };
  }

  /** For a health check: takes and releases a key of its own that begins with `keyPrefix`, or says why it cannot. */
  async probe(keyPrefix = "probe:"): Promise<void> {
    if (typeof keyPrefix !== "string") throw wrongType("keyPrefix", "a string", keyPrefix);
    if (this.#closing) throw closedError(keyPrefix);
    await probe(this.#topology, this.#clients, this.#settings.prefix + keyPrefix);
  }

  /**
   * Refuses waiting and later callers with `LOCK_CLOSED`, and ends the lock's own connections, not the caller's.
   * Leases that are held stay valid until they are released: their work may still be running.
   */
  close(): Promise<void> {
    this.#closing ??= within(CLOSE_ANSWER_MS, this.#lines.close(), undefined);
    this.#topology.close();
    return this.#closing;
  }

  /** A lease for each key. */
  async #take(key: Keys, terms: Terms): Promise<OwnLease[]> {
    const keys = readKeys(key);
    this.#lines.check(keys[0], terms);
    const joined = terms.reentrant && reenter(this, keys, terms);
    if (joined) return joined;
    if (keys.length === 1) return [await this.#lines.take(keys[0], terms)];
    return await takeInOrder(keys, terms, this.#lines.take);
  }
}

function leaseOn<K extends Keys>(key: K, leases: OwnLease[]): LeaseOn<K> {
  return (typeof key === "string" ? leases[0] : combine(leases)) as LeaseOn<K>;
}
