import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Redis } from "ioredis";
import { type LockOptions, Mutex } from "redis-semaphore";
import Redlock, { type Settings } from "redlock5";
import { RedisLock } from "../src/lock/index.js";

const TTL_MS = 10_000;

/** Gives the function that runs `work` under `key`. */
type Make = (redis: Redis) => (key: string, work: () => Promise<void>) => Promise<void>;

export interface Library {
  make: Make;
  autoPipelining?: boolean;
}

function redlock(settings?: Partial<Settings>): Make {
  return (redis) => {
    const locks = new Redlock([redis], settings);
    return async (key, work) => {
      const lock = await locks.acquire([key], TTL_MS);
      await work();
      await lock.release();
    };
  };
}

function semaphore(settings?: LockOptions): Make {
  return (redis) => async (key, work) => {
    const mutex = new Mutex(redis, key, settings);
    await mutex.acquire();
    await work();
    await mutex.release();
  };
}

function stocklock(Lock: typeof RedisLock): Make {
  return (redis) => {
    const lock = new Lock(redis);
    return (key, work) => lock.withLock(key, work);
  };
}

export const LIBRARIES: Record<string, Library> = {
  stocklock: { make: stocklock(RedisLock) },
  redlock: { make: redlock() },
  "redis-semaphore": { make: semaphore() },
  "redlock, auto-pipelining": { make: redlock(), autoPipelining: true },
  "redis-semaphore, auto-pipelining": { make: semaphore(), autoPipelining: true },
  "redlock, retrying every 5 ms": { make: redlock({ retryCount: -1, retryDelay: 5, retryJitter: 5 }) },
  "redis-semaphore, retrying every 1 ms": { make: semaphore({ retryInterval: 1 }) },
};

/** The lock of another built checkout. */
export async function lockOfCheckout(folder: string): Promise<Library> {
  const built: { RedisLock: typeof RedisLock } = await import(
    pathToFileURL(resolve(folder, "dist/lock/index.js")).href
  );
  return { make: stocklock(built.RedisLock) };
}
