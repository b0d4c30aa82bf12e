import { pause } from "../deadline.js";

export const LOCK_PREFIX = "lock:stock:";

export interface ItemLease {
  /** Null where a node sells without Redis. */
  readonly fence: number | null;
  release(): Promise<unknown>;
}

/** The part of `RedisLock` that rounds use. */
export interface ItemLock {
  /** With `waitMs` 0 it tries once. Rejects with a `LockError`. */
  acquire(key: string, options?: { waitMs?: number }): Promise<ItemLease>;
}

/** Tries each item's lock once. Gives those that were free, without waiting long for a silent Redis. */
export async function lockFreeItems(
  lock: ItemLock,
  skus: readonly string[],
  patienceMs: number,
): Promise<Map<string, ItemLease>> {
  const leases = new Map<string, ItemLease>();
  let isLate = false;
  const tries = skus.map(async (sku) => {
    const lease = await lock.acquire(LOCK_PREFIX + sku, { waitMs: 0 });
    if (isLate) await lease.release();
    else leases.set(sku, lease);
  });
  await Promise.race([Promise.allSettled(tries), pause(patienceMs)]);
  isLate = true;
  return leases;
}
