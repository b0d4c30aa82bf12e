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

const stocklock = (redis) => {
  const lock = new RedisLock(redis);
  return (key, work) => lock.withLock(key, work);
};

const PIPELINING = { enableAutoPipelining: true };

/** `make` gives, from a client with `clientOptions`, the function that runs `work` under `key`. */
export const LIBRARIES = {
  stocklock: { make: stocklock },
  redlock: { make: redlock() },
  "redis-semaphore": { make: semaphore() },
  "redlock, auto-pipelining": { make: redlock(), clientOptions: PIPELINING },
  "redis-semaphore, auto-pipelining": { make: semaphore(), clientOptions: PIPELINING },
  "redlock, retrying every 5 ms": { make: redlock({ retryCount: -1, retryDelay: 5, retryJitter: 5 }) },
  "redis-semaphore, retrying every 1 ms": { make: semaphore({ retryInterval: 1 }) },
};
