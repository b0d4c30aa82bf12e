import { succeedsWithin } from "../deadline.js";

export const LOCK_PREFIX = "lock:stock:";
/** No SKU begins with a space. */
export const BASKET_LOCK: string = `${LOCK_PREFIX} baskets`;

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

export interface ItemLeases {
  /** The items whose locks came in time. */
  fences: Map<string, number | null>;
  /** The others, each until its lock has come and been given back. Rejects if the lock cannot be had. */
  missing: Map<string, Promise<unknown>>;
  release(): Promise<unknown>;
}

/** Asks for the locks of all these items at once, and goes on with those that have come after `patienceMs`. */
export async function lockItems(
  lock: ItemLock,
  skus: readonly string[],
  patienceMs: number,
  options?: { waitMs: number },
): Promise<ItemLeases> {
  const leases: ItemLease[] = [];
  const fences: ItemLeases["fences"] = new Map();
  const missing: ItemLeases["missing"] = new Map();
  let isLate = false;
  async function lockItem(sku: string): Promise<unknown> {
    const lease = await lock.acquire(LOCK_PREFIX + sku, options);
    if (isLate) return lease.release();
    missing.delete(sku);
    fences.set(sku, lease.fence);
    return leases.push(lease);
  }

  for (const sku of skus) missing.set(sku, lockItem(sku));
  isLate = !(await succeedsWithin(patienceMs, Promise.allSettled(missing.values())));
  // The locks that came last are those that others wait for, so they go back first.
  return { fences, missing, release: () => Promise.all(leases.toReversed().map((lease) => lease.release())) };
}
