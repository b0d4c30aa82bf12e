import type { LockClient } from "../client.js";
import { Inbox } from "../inbox.js";
import { inspectKey, type LockState } from "../inspect.js";
import type { KeyStore } from "../key-store.js";
import { GroupKey } from "../modes/group-key.js";
import { RedisKey } from "../redis-key.js";
import { Quorum } from "./quorum.js";
import { QuorumKey } from "./quorum-key.js";
import { Replicas } from "./replicas.js";

/** Where the keys are kept. Keys here have the lock's prefix. */
export interface Topology {
  readonly inbox: Inbox;
  storeFor(key: string, permits: number | undefined): KeyStore;
  inspect(key: string): Promise<LockState>;
  close(): void;
}

export function topologyOf(clients: LockClient | readonly LockClient[], replicas: number): Topology {
  const all = [clients].flat();
  if (all.length === 0 || all.some((client) => typeof client?.evalsha !== "function")) {
    throw new TypeError("RedisLock needs an ioredis client, or a list of them");
  }
  if (all.length === 1) return onePrimary(all[0] as LockClient, replicas);
  if (new Set(all).size < all.length) throw new TypeError("Redlock needs a different client for each server");
  if (replicas > 0) throw new TypeError("Redlock cannot be combined with replicas: its servers are independent");
  return redlock(all);
}

/** Each key has one primary: a lone server, the one that Sentinel names, or the owner of its slot in a cluster. */
function onePrimary(client: LockClient, replicaCount: number): Topology {
  const inbox = new Inbox(client);
  const replicas = replicaCount > 0 ? new Replicas(client, replicaCount) : undefined;
  return {
    inbox,
    storeFor(key, permits) {
      const storeOn = (on: LockClient): KeyStore =>
        permits ? new GroupKey(on, key, inbox.channel, permits) : new RedisKey(on, key, inbox.channel);
      return replicas ? replicas.storeFor(key, storeOn) : storeOn(client);
    },
    inspect: (key) => inspectKey(client, key, inbox.channel),
    close() {
      inbox.close();
      replicas?.close();
    },
  };
}

function redlock(clients: readonly LockClient[]): Topology {
  const inbox = new Inbox();
  const quorum = new Quorum(clients);
  return {
    inbox,
    storeFor(key, permits) {
      if (!permits) return new QuorumKey(quorum, key);
      const mode = permits === Infinity ? "shared" : "permits";
      throw new TypeError(`Redlock cannot be combined with ${mode}: its servers cannot agree on who is in a group`);
    },
    async inspect(key) {
      const holderOf = (state: LockState): string | undefined => state.holders[0]?.token;
      const states = await quorum.answers((client) => inspectKey(client, key, inbox.channel));
      const agreed = states.find((one) => quorum.isMet(states.filter((other) => holderOf(other) === holderOf(one))));
      return agreed ?? { mode: "free", holders: [], ttlMs: 0, waiters: 0 };
    },
    close() {},
  };
}
