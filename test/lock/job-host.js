// One host with the built lock: node job-host.js REDIS_URL OWNER. It runs each {action, argument} that it is sent.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { RedisLock } from "../../dist/lock/index.js";

const [url, owner] = process.argv.slice(2);
const redis = new Redis(url);
const lock = new RedisLock(redis, { owner, ttlMs: 1500 });
const forMs = 600_000;

const actions = {
  async runJob(key) {
    const job = () => sleep(20).then(() => redis.incr(`runs:${key}`));
    process.send(await lock.once(key, job, { forMs }));
  },

  hangInJob: (key) => lock.once(key, ({ fence }) => new Promise(() => process.send({ fence })), { forMs }),

  async detach(key) {
    const lease = await lock.acquire(key);
    process.send({ fence: lease.fence, claim: await lease.detach({ ttlMs: forMs }) });
  },

  async resume(claim) {
    const lease = await lock.resume(claim);
    process.send({ fence: lease?.fence });
  },

  lead: (key) =>
    lock.lead(key, async ({ fence, signal }) => {
      process.send({ fence });
      await once(signal, "abort");
    }),
};

process.on("message", ({ action, argument }) => actions[action](argument));
await redis.ping();
process.send("ready");
