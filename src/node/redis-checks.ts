import { withDeadline } from "../stock/deadline.js";
import { LOCK_PREFIX } from "../stock/rounds.js";
import type { LockServers } from "./redis.js";
import { succeedsWithin } from "./within.js";

const ANSWER_MS = 1000;
const SILENCE_MS = 2500;
/** No item has an empty SKU. */
export const PROBE_KEY: string = LOCK_PREFIX;

/** Fails if Redis takes no writes, as when it is full or a replica. XX makes no key. */
export function checkLockable(redis: LockServers): Promise<void> {
  const checking = redis.enoughPass((client) => client.set(PROBE_KEY, "", "PX", 1, "XX"));
  // While no sentinel answers, ioredis keeps a command waiting for good.
  return withDeadline(SILENCE_MS, checking, () => new Error("no answer"));
}

/** An eviction policy that can drop a held lock, if a server tells of one. */
export async function riskyEvictionPolicy(redis: LockServers): Promise<string | undefined> {
  const policies: (string | undefined)[] = [];
  const asking = redis.primaries().map(async (server) => {
    policies.push(/^maxmemory_policy:(\S+)/m.exec(await server.info("memory"))?.[1]);
  });
  await succeedsWithin(ANSWER_MS, Promise.allSettled(asking));
  return policies.find((policy) => policy && policy !== "noeviction");
}
