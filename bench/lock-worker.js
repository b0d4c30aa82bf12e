// One process of bench/lock.js: node lock-worker.js LIBRARY REDIS_URL
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { LIBRARIES } from "./lock-libraries.js";

const [library, url] = process.argv.slice(2);
const redis = new Redis(url, LIBRARIES[library].clientOptions);
const underLock = LIBRARIES[library].make(redis);

/** Milliseconds on a clock that all processes share. */
const now = () => Number(process.hrtime.bigint()) / 1e6;

process.on("message", async ({ callers, seconds, holdMs, ownKeys }) => {
  const [grants, gaveUpAfterMs, end] = [[], [], now() + seconds * 1000];
  async function call(key) {
    for (let askedAt = now(); askedAt < end; askedAt = now()) {
      await underLock(key, async () => {
        const from = now();
        if (holdMs > 0) await sleep(holdMs);
        grants.push({ from, to: now(), waitMs: from - askedAt, inTime: from < end });
      }).catch(() => gaveUpAfterMs.push(now() - askedAt));
    }
  }
  await Promise.all(Array.from({ length: callers }, (_, at) => call(ownKeys ? `${process.pid}-${at}` : "one")));
  process.send({ grants, gaveUpAfterMs });
});
process.on("disconnect", () => process.exit());
await redis.ping();
process.send("ready");
