import { Redis } from "ioredis";

/** A client that comes back well within a lease, and piles up no commands while Redis is away. */
export function connectRedis(url: string, onError: (error: Error) => void): Redis {
  const redis = new Redis(url, {
    retryStrategy: (attempt) => Math.min(attempt * 25, 200),
    maxRetriesPerRequest: 1,
    connectTimeout: 2000,
    socketTimeout: 2000,
    disconnectTimeout: 200,
  });
  return redis.on("error", onError);
}

/** Fails if Redis takes no writes, as when it is full or a replica. No item has this key, and XX makes none. */
export async function checkLockable(redis: Redis): Promise<void> {
  await redis.set("lock:stock:", "", "PX", 1, "XX");
}

/** The eviction policy, if Redis tells it and it can drop a held lock. */
export async function riskyEvictionPolicy(redis: Redis): Promise<string | undefined> {
  const info = await redis.info("memory").catch(() => "");
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
  return policy === "noeviction" ? undefined : policy;
}
