import type { Write } from "../store.js";
import { LOCK_PREFIX } from "./locks.js";
import { type PendingCommand, type Queue, takeFrom } from "./pending-command.js";
import { repeatUntilEmpty } from "./retries.js";
import { carryOut, plan, type RoundParts, type Setback } from "./round.js";

const MAX_REMEMBERED_ITEMS = 10_000;

/** Serves one item's queue: lock, round, release. */
export class ItemRounds {
  /** Items whose last round sold, and left some. Only a hint: it chooses whether to lock before reading or after. */
  private readonly selling = new Set<string>();
  private readonly queuesAtTheLock = new Map<string, Queue>();
  constructor(private readonly parts: RoundParts) {}

  /** Never rejects. Returns when every command has its answer. */
  serve(sku: string, queue: Queue): Promise<void> {
    return repeatUntilEmpty(queue, this.parts.observer, (isRetry) => this.serveOnce(sku, queue, isRetry));
  }

  /** A basket round that has the item's lock serves these too. */
  waitingForLock(sku: string): Iterable<PendingCommand> {
    return this.queuesAtTheLock.get(sku) ?? [];
  }

  private async serveOnce(sku: string, queue: Queue, isRetry: boolean): Promise<Setback | undefined> {
    const { parts } = this;
    const wasSelling = this.selling.delete(sku);
    if (!wasSelling) {
      // Refusals and replays write nothing, so they need no lock.
      const round = await plan(parts, new Map([[sku, null]]), takeFrom(queue));
      if (!round.write) return carryOut(parts, round);
    }

    this.queuesAtTheLock.set(sku, queue);
    const lease = await parts.lock.acquire(LOCK_PREFIX + sku).finally(() => this.queuesAtTheLock.delete(sku));
    try {
      if (queue.size === 0) return undefined;
      const round = await plan(parts, new Map([[sku, lease.fence]]), takeFrom(queue));
      const setback = await carryOut(parts, round, { alone: isRetry });
      if (round.write && leavesStockOnSale(round.write)) this.remember(sku);
      return setback;
    } finally {
      await lease.release();
    }
  }

  private remember(sku: string): void {
    if (this.selling.size >= MAX_REMEMBERED_ITEMS) this.selling.clear();
    this.selling.add(sku);
  }
}

function leavesStockOnSale({ items, entries }: Write): boolean {
  const tookStock = entries.some(({ type }) => type === "sale" || type === "hold");
  return tookStock && items.every(({ after }) => after.unlimited || after.remaining > 0);
}
