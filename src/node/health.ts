import type { Health } from "../http/actuator.js";
import { checkWritable } from "../mysql/commit.js";
import type { Core } from "./core.js";
import { checkLockable } from "./redis.js";
import { succeedsWithin } from "./within.js";

const PROBE_TIMEOUT_MS = 1500;

/** Probes that arrive together share one check: they need no token, and must not use up the pool. */
export function healthCheck({ database, redis }: Core, isServing: () => boolean): () => Promise<Health> {
  let underWay: Promise<Health> | undefined;

  async function check(): Promise<Health> {
    const [db, cache] = await Promise.all([
      succeedsWithin(PROBE_TIMEOUT_MS, checkWritable(database.query)),
      succeedsWithin(PROBE_TIMEOUT_MS, checkLockable(redis)),
    ]);
    underWay = undefined;
    return { ...upIf(db && cache && isServing()), components: { db: upIf(db), redis: upIf(cache) } };
  }

  return () => (underWay ??= check());
}

function upIf(condition: boolean): Health {
  return { status: condition ? "UP" : "DOWN" };
}
