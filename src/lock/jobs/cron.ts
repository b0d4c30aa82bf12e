import type { Lock } from "../lock.js";
import { wrongType } from "../options.js";

/** What node-cron's `setRunCoordinator` takes. */
export interface RunCoordinator {
  shouldRun(key: string, ttlMs: number): Promise<boolean>;
}

/**
 * Lets one process run each firing of a node-cron task that has `distributed: true`. node-cron puts the firing's time in
 * the key. The key stays for `ttlMs` even if the task ends sooner, so a host whose clock is behind does not run it again.
 */
export function cronCoordinator(lock: Lock): RunCoordinator {
  if (typeof lock?.once !== "function") throw wrongType("lock", "a RedisLock or a MemoryLock", lock);
  return { shouldRun: async (key, ttlMs) => (await lock.once(`cron:${key}`, () => {}, { forMs: ttlMs })).ran };
}
