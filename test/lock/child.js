// One process with the built lock: node child.js ROLE REDIS_URL
import { getEventListeners } from "node:events";
import { Redis } from "ioredis";
import { RedisLock } from "../../dist/lock/index.js";

const [role, url] = process.argv.slice(2);
const redis = new Redis(url);
const lock = new RedisLock(redis, { ttlMs: 600_000, waitMs: Infinity });

const roles = {
  async hold() {
    const lease = await lock.acquire("k", { ttlMs: 1500 });
    lease.signal.addEventListener("abort", async () => process.send({ released: await lease.release() }));
    process.send({ fence: lease.fence });
  },

  // Ends without lock.close().
  async wait() {
    await lock.withLock("k", () => {});
    await redis.quit();
  },

  async manyKeys() {
    const { signal } = new AbortController();
    const heapAfter = async (from, to) => {
      for (let start = from; start < to; start += 500) {
        const batch = Array.from({ length: 500 }, (_, n) => lock.withLock(`key${start + n}`, () => {}, { signal }));
        await Promise.all([...batch, lock.tryAcquire(`key${start}`).then((lease) => lease?.release())]);
      }
      globalThis.gc();
      return process.memoryUsage().heapUsed;
    };
    const before = await heapAfter(0, 5000);
    const grownBytes = (await heapAfter(5000, 100_000)) - before;
    process.send({ grownBytes, listeners: getEventListeners(signal, "abort").length });
  },
};

await roles[role]();
