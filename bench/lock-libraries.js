import { Mutex } from "redis-semaphore";
import Redlock from "redlock5";
import { RedisLock } from "../dist/lock/index.js";

const TTL_MS = 10_000;

const redlock = (settings) => (redis) => {
  const locks = new Redlock([redis], settings);
  return async (key, work) => {
    const lock = await locks.acquire([key], TTL_MS);
    await work();
    await lock.release();
  };
};

const semaphore = (settings) => (redis) => async (key, work) => {
  const mutex = new Mutex(redis, key, settings);
  await mutex.acquire();
  await work();
  await mutex.release();
};

/** Each makes, from a client, the function that runs `work` under `key`. */
export const LIBRARIES = {
  stocklock(redis) {
    const lock = new RedisLock(redis);
    return async (key, work) => {
      const lease = await lock.acquire(key);
      await work();
      await lease.release();
    };
  },
  "stocklock, withLock"(redis) {
    const lock = new RedisLock(redis);
    return (key, work) => lock.withLock(key, work);
  },
  redlock: redlock(),
  "redis-semaphore": semaphore(),
  "redlock, retrying every 5 ms": redlock({ retryCount: -1, retryDelay: 5, retryJitter: 5 }),
  "redis-semaphore, retrying every 1 ms": semaphore({ retryInterval: 1 }),
};
