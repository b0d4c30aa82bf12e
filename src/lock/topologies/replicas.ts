import type { Connection, LockClient } from "../client.js";
import type { KeyStore } from "../key-store.js";
import { SideConnection } from "../side-connection.js";
import { connectionFor } from "./cluster.js";

const WAIT_MS = 1000;

/**
 * Makes grants and renewals count only once enough replicas have them. WAIT blocks its connection and covers only that
 * connection's writes, so the key is renewed once more on a connection of the lock's own, which then waits.
 */
export class Replicas {
  readonly #client: LockClient;
  readonly #wanted: number;
  readonly #barriers = new Map<Connection, Barrier>();
  #closed = false;

  constructor(client: LockClient, wanted: number) {
    this.#client = client;
    this.#wanted = wanted;
  }

  storeFor(key: string, storeOn: (client: LockClient) => KeyStore): KeyStore {
    const store = storeOn(this.#client);
    const confirm = async (token: string, ttlMs: number): Promise<true> => {
      const barrier = this.#barrierFor(key);
      try {
        if (!(await storeOn(barrier.client).renew(token, ttlMs))) throw new Error("the primary has changed");
        const copies = await barrier.wait(this.#wanted);
        if (copies < this.#wanted) throw new Error(`${copies} of ${this.#wanted} replicas had it within ${WAIT_MS} ms`);
        return true;
      } finally {
        // A lease may outlive `close`, but the connection must not.
        if (this.#closed) barrier.close();
      }
    };
    return {
      exclusive: store.exclusive,
      queues: store.queues,
      async acquire(token, ttlMs, waiters) {
        const attempt = await store.acquire(token, ttlMs, waiters);
        try {
          if (attempt.outcome === "granted") await confirm(token, ttlMs);
          return attempt;
        } catch (error) {
          return { outcome: "failed", error, permanent: false };
        }
      },
      renew: async (token, ttlMs) => (await store.renew(token, ttlMs)) && (await confirm(token, ttlMs)),
      release: (token, heir) => store.release(token, heir),
    };
  }

  close(): void {
    this.#closed = true;
    for (const barrier of this.#barriers.values()) barrier.close();
  }

  #barrierFor(key: string): Barrier {
    for (const [origin, barrier] of this.#barriers) {
      if (barrier.stale && this.#barriers.delete(origin)) barrier.close();
    }
    const origin = connectionFor(this.#client, key);
    if (!origin) throw new Error("the key's primary is not known");
    const barrier = this.#barriers.get(origin) ?? new Barrier(origin, this.#client);
    this.#barriers.set(origin, barrier);
    return barrier;
  }
}

class Barrier extends SideConnection {
  #next: Promise<number> | undefined;

  /** How many replicas have all that this connection has written. Callers of one instant share a WAIT. */
  wait(wanted: number): Promise<number> {
    this.#next ??= new Promise((resolve) => setImmediate(resolve)).then(async () => {
      this.#next = undefined;
      return Number(await this.client.wait(wanted, WAIT_MS));
    });
    return this.#next;
  }
}
