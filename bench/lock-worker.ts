// One process of the lock suite: node lock-worker.js LIBRARY REDIS_URL [CHECKOUT]
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { LIBRARIES, lockOfCheckout } from "./lock-libraries.js";

export interface Job {
  callers: number;
  seconds: number;
  holdMs: number;
  ownKeys?: boolean;
}

export interface Grant {
  from: number;
  to: number;
  waitMs: number;
  inTime: boolean;
}

export interface Report {
  grants: Grant[];
  /** From asking until the release is done. */
  wholeMs: number[];
  gaveUpAfterMs: number[];
}

const [name = "", url = "", checkout] = process.argv.slice(2);
const library = checkout ? await lockOfCheckout(checkout) : LIBRARIES[name];
if (!library) throw new Error(`There is no library "${name}".`);
const redis = new Redis(url, { enableAutoPipelining: library.autoPipelining ?? false });
const underLock = library.make(redis);

/** Milliseconds on a clock that all processes share. */
const now = (): number => Number(process.hrtime.bigint()) / 1e6;

process.on("message", async ({ callers, seconds, holdMs, ownKeys }: Job) => {
  const report: Report = { grants: [], wholeMs: [], gaveUpAfterMs: [] };
  const end = now() + seconds * 1000;
  async function call(key: string): Promise<void> {
    for (let askedAt = now(); askedAt < end; askedAt = now()) {
      await underLock(key, async () => {
        const from = now();
        if (holdMs > 0) await sleep(holdMs);
        report.grants.push({ from, to: now(), waitMs: from - askedAt, inTime: from < end });
      }).then(
        () => report.wholeMs.push(now() - askedAt),
        () => report.gaveUpAfterMs.push(now() - askedAt),
      );
    }
  }
  await Promise.all(Array.from({ length: callers }, (_, at) => call(ownKeys ? `${process.pid}-${at}` : "one")));
  process.send?.(report);
});
process.on("disconnect", () => process.exit());
await redis.ping();
process.send?.("ready");
