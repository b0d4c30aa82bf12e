import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LOCK_PREFIX } from "../../stock/rounds/locks.js";
import { none } from "./none.js";
import type { Rival, Servers } from "./rival.js";

const WAIT_MS = 5000;

// Redis runs a script as one step, so the key cannot get a new owner between the check and the change.
const RENEW = `
  if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
  return redis.call('PEXPIRE', KEYS[1], ARGV[2])`;
const RELEASE = `
  if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
  return redis.call('DEL', KEYS[1])`;

/** The whole classic lock. Slow work is safe under it. A frozen holder is not, because its watchdog freezes too. */
export function watchdog(servers: Servers): Rival {
  const { redis, lockTtlMs } = servers;
  const unguarded = none(servers);

  /** NX lets one caller in. PX frees the key if that caller dies. The token says who owns it. */
  async function take(key: string, token: string): Promise<void> {
    const deadline = performance.now() + WAIT_MS;
    while (!(await redis.set(key, token, "PX", lockTtlMs, "NX"))) {
      if (performance.now() > deadline) throw new Error("The lock stayed busy.");
      await sleep(randomInt(25, 75));
    }
  }

  /** Gives the key a full TTL again whenever a third of it remains. */
  function startWatchdog(key: string, token: string): NodeJS.Timeout {
    const renew = (): Promise<unknown> => redis.eval(RENEW, 1, key, token, lockTtlMs).catch(() => {});
    return setInterval(renew, (lockTtlMs * 2) / 3);
  }

  function release(key: string, token: string): void {
    redis.eval(RELEASE, 1, key, token).catch(() => {}); // If this fails, the TTL frees the key.
  }

  return {
    async sell(sku, quantity) {
      const [key, token] = [LOCK_PREFIX + sku, randomUUID()];
      await take(key, token);
      const timer = startWatchdog(key, token);
      try {
        return await unguarded.sell(sku, quantity);
      } finally {
        clearInterval(timer);
        release(key, token);
      }
    },
  };
}
