import type { Driver } from "../drivers/driver.js";
import type { Backend, KeyStore } from "../key-store.js";
import type { LockState } from "../lock.js";
import { freeState, groupMode } from "../modes/groups.js";
import type { Settings } from "../options.js";
import { RedisKey } from "../redis-key.js";
import { DistinctServers } from "./distinct-servers.js";
import { GroupKey } from "./group-key.js";
import { Inbox } from "./inbox.js";
import { inspectKey } from "./inspect.js";
import { probe } from "./probe.js";
import { Quorum } from "./quorum.js";
import { QuorumKey } from "./quorum-key.js";
import { Replicas } from "./replicas.js";

/** What differs from one topology to another. */
type Topology = Omit<Backend, "probe">;

export function redisBackend(drivers: readonly Driver[], settings: Settings): Backend {
  const [first] = drivers;
  if (!first) throw new TypeError("RedisLock needs a Redis client, but the list is empty");
  const topology = drivers.length === 1 ? onePrimary(first, settings) : redlock(drivers, settings);
  return { ...topology, probe: (keyPrefix) => probe(topology, drivers, keyPrefix) };
}

/** Each key has one primary: a lone server, the one that Sentinel names, or the owner of its slot in a cluster. */
function onePrimary(driver: Driver, settings: Settings): Topology {
  const inbox = new Inbox(driver);
  const self = { owner: settings.owner, channel: inbox.channel };
  const replicas = settings.replicas > 0 ? new Replicas(driver, settings.replicas) : undefined;
  const storeOn = (on: Driver, key: string, permits: number | undefined): KeyStore =>
    permits ? new GroupKey(on, key, self, permits) : new RedisKey(on, key, self);
  return {
    wakeUps: inbox,
    storeFor: (key, permits) =>
      replicas?.storeFor(key, (on) => storeOn(on, key, permits)) ?? storeOn(driver, key, permits),
    inspect: (key) => inspectKey(driver, key, inbox.channel),
    close() {
      inbox.close();
      replicas?.close();
    },
  };
}

/** Each key is on a majority of independent servers. */
function redlock(drivers: readonly Driver[], { replicas, owner }: Settings): Topology {
  if (replicas > 0) throw new TypeError("Redlock cannot be combined with replicas: its servers are independent");
  const inbox = new Inbox();
  const quorum = new Quorum(drivers);
  const servers = new DistinctServers(quorum, drivers);
  return {
    wakeUps: inbox,
    storeFor(key, permits) {
      if (!permits) return new QuorumKey(quorum, servers, key, owner);
      const { mode } = groupMode(permits);
      throw new TypeError(`Redlock cannot be combined with ${mode}: its servers cannot agree on who is in a group`);
    },
    async inspect(key) {
      const holderOf = (state: LockState): string | undefined => state.holders[0]?.token;
      const states = await quorum.answers((driver) => inspectKey(driver, key, inbox.channel));
      const agreed = states.filter((one) => quorum.isMet(states.filter((other) => holderOf(other) === holderOf(one))));
      return agreed.find(({ owners }) => owners.length > 0) ?? agreed[0] ?? freeState(0);
    },
    close() {},
  };
}
