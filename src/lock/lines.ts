import { Cancellations } from "./cancellations.js";
import { closedError, LockError } from "./errors.js";
import type { HeldLease } from "./lease.js";
import { Line } from "./line.js";
import type { Settings, Terms } from "./options.js";
import type { Topology } from "./topologies/topology.js";

const ONE_TRY_ANSWER_MS = 2000;

/** This process's lines: one for each key and mode that someone here holds or waits for. */
export class Lines {
  readonly #topology: Topology;
  readonly #settings: Settings;
  readonly #cancellations = new Cancellations();
  /** Not a Map: its discarded tables keep short-lived lines from the young collection, which costs a tenth of the rate. */
  readonly #byName: Record<string, Line> = Object.create(null);
  #tries = 0;
  #closed = false;

  constructor(topology: Topology, settings: Settings) {
    this.#topology = topology;
    this.#settings = settings;
  }

  readonly take = (key: string, terms: Terms): Promise<HeldLease> => {
    this.check(key, terms);
    // A try has a line to itself, so its answer comes from Redis and never waits behind other callers.
    if (terms.waitMs === 0) {
      return this.#open(`try ${this.#tries++}`, key, terms).join({ ...terms, waitMs: ONE_TRY_ANSWER_MS });
    }

    const name = `${terms.permits ?? ""} ${key}`;
    const line = this.#byName[name] ?? this.#open(name, key, terms);
    const { maxWaiters } = this.#settings;
    if (line.waiting >= maxWaiters) {
      throw new LockError("LOCK_TIMEOUT", key, `already has ${maxWaiters} waiters in this process (maxWaiters)`);
    }
    return line.join(terms);
  };

  /** Throws if a caller may not even begin to wait. */
  check(key: string, { signal }: Terms): void {
    if (signal?.aborted) throw signal.reason;
    if (this.#closed) throw closedError(key);
  }

  waitingFor(key: string): number {
    return Object.values(this.#byName).reduce((sum, line) => sum + (line.key === key ? line.waiting : 0), 0);
  }

  /** Turns the waiters away, and resolves when their places in Redis are given up. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(Object.values(this.#byName).map((line) => line.close()));
  }

  #open(name: string, key: string, { permits, waitMs }: Terms): Line {
    const line = new Line({
      key,
      tokenSuffix: this.#settings.tokenSuffix,
      store: this.#topology.storeFor(this.#settings.prefix + key, permits),
      inbox: this.#topology.inbox,
      cancellations: this.#cancellations,
      oneTry: waitMs === 0,
      onIdle: () => delete this.#byName[name],
    });
    this.#byName[name] = line;
    return line;
  }
}
