import { LockError } from "../../lock/index.js";
import type { ItemLease, ItemLock } from "../../stock/rounds/locks.js";

/** A lock within this process. Without Redis it still keeps a node's own basket rounds and item rounds from colliding. */
export class LocalLock implements ItemLock {
  /** For each key that is held: the release by the last caller in its queue. */
  private readonly lastInQueue = new Map<string, Promise<void>>();

  /** A wait needs no limit of its own: every round ends in time. */
  async acquire(key: string, options?: { waitMs?: number }): Promise<ItemLease> {
    const before = this.lastInQueue.get(key);
    if (before && options?.waitMs === 0) throw new LockError("LOCK_TIMEOUT", key, "is held in this process");
    let letNextIn = (): void => {};
    const released = new Promise<void>((resolve) => (letNextIn = resolve));
    this.lastInQueue.set(key, released);
    await before;
    const release = async (): Promise<void> => {
      if (this.lastInQueue.get(key) === released) this.lastInQueue.delete(key);
      letNextIn();
    };
    return { fence: null, release };
  }
}
