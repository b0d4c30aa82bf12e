import { setImmediate as nextTurn } from "node:timers/promises";
import type { ItemLock } from "../../stock/rounds/locks.js";

/** Asks for all the locks of one turn of the event loop together, so that they share one write to Redis's socket. */
export function gathered(lock: ItemLock): ItemLock {
  let endOfTurn: Promise<unknown> | undefined;
  return {
    async acquire(key, options) {
      endOfTurn ??= nextTurn().then(() => (endOfTurn = undefined));
      await endOfTurn;
      return lock.acquire(key, options);
    },
  };
}
