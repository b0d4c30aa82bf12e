import { pause } from "../deadline.js";
import { DelayedItems } from "./delayed-items.js";
import { BASKET_LOCK, type ItemLeases, lockItems } from "./locks.js";
import { type PendingCommand, type Queue, takeFrom } from "./pending-command.js";
import { refuse, repeatUntilEmpty, SETBACKS_BEFORE_WARNING } from "./retries.js";
import { carryOut, plan, type RoundParts, type Setback } from "./round.js";

/** A round takes no further basket once it has this many items, or its baskets have this many between them. */
const MAX_ITEMS_PER_ROUND = 500;
const MAX_BASKET_ITEMS_PER_ROUND = 2000;
const LOOK_AGAIN_MS = 10;

interface Selection {
  baskets: PendingCommand[];
  skus: string[];
}

/**
 * Serves the commands that concern several items: basket lock, the items' locks, round, release.
 * Only the holder of the basket lock waits for a lock while it has others, so there is no deadlock.
 */
export class BasketRounds {
  private readonly delayed = new DelayedItems();
  /** Whether the last round wrote anything. Only a hint: it chooses whether to lock before reading or after. */
  private isSelling = false;

  /** `waitingFor` gives the single-item commands that wait for an item's lock. */
  constructor(
    private readonly parts: RoundParts,
    private readonly waitingFor: (sku: string) => Iterable<PendingCommand>,
  ) {}

  /** Never rejects. Returns when the queue is empty. */
  serve(queue: Queue): Promise<void> {
    return repeatUntilEmpty(queue, this.parts.observer, (isRetry) => this.serveOnce(queue, isRetry));
  }

  isDelayed({ request }: PendingCommand): boolean {
    return request.skus.some((sku) => this.delayed.has(sku));
  }

  private async serveOnce(queue: Queue, isRetry: boolean): Promise<Setback | undefined> {
    const { parts } = this;
    const first = this.nextBaskets(queue);
    if (first.baskets.length === 0) return void (await pause(LOOK_AGAIN_MS));
    if (!this.isSelling) {
      // Refusals and replays write nothing, so they need no lock.
      const round = await plan(parts, new Map(first.skus.map((sku) => [sku, null])), first.baskets);
      // Nor do new items, as in an import: no other round can be busy with them.
      if (!round.write?.items.some(({ before }) => before)) return carryOut(parts, round);
    }

    this.isSelling = false;
    const basketLease = await parts.lock.acquire(BASKET_LOCK);
    // The next basket round may ask for its locks while this one works.
    const leases = await this.lockItemsOf(queue).finally(() => void basketLease.release());
    try {
      return await this.runRound(queue, leases.fences, isRetry);
    } finally {
      await leases.release();
    }
  }

  private nextBaskets(queue: Queue, isLocked: (sku: string) => boolean = () => true): Selection {
    const skus = new Set<string>();
    let basketItems = 0;
    const baskets = takeFrom(queue, (basket) => {
      const isFull = skus.size >= MAX_ITEMS_PER_ROUND || basketItems >= MAX_BASKET_ITEMS_PER_ROUND;
      if (isFull || this.isDelayed(basket) || !basket.request.skus.every(isLocked)) return false;
      for (const sku of basket.request.skus) skus.add(sku);
      basketItems += basket.request.skus.length;
      return true;
    });
    return { baskets, skus: [...skus] };
  }

  private async lockItemsOf(queue: Queue): Promise<ItemLeases> {
    const { skus } = this.nextBaskets(queue);
    const askedAt = performance.now();
    const leases = await lockItems(this.parts.lock, skus, this.delayed.patienceFor(skus));
    for (const [sku, arrival] of leases.missing) {
      this.delayed.lockIsLate(sku, arrival, askedAt).catch((error: unknown) => {
        const needIt = [...queue].filter(({ request }) => request.skus.includes(sku));
        refuse(needIt, error, this.parts.observer);
      });
    }
    return leases;
  }

  private async runRound(queue: Queue, fences: ItemLeases["fences"], isRetry: boolean): Promise<Setback | undefined> {
    const { parts, delayed } = this;
    // Those that came meanwhile take part too, if they need no other lock.
    const { baskets } = this.nextBaskets(queue, (sku) => fences.has(sku));
    if (baskets.length === 0) return undefined;
    const singles = takeFrom([...fences.keys()].flatMap((sku) => [...this.waitingFor(sku)]));
    const round = await plan(parts, fences, [...baskets, ...singles]);
    const setback = await carryOut(parts, round, { alone: isRetry });
    this.isSelling = round.write !== undefined;

    if (setback?.reason !== "busy") {
      delayed.rowsAreFree(fences.keys());
      return setback;
    }
    // The other baskets go again at once.
    const times = setback.skus.map((sku) => delayed.rowIsLocked(sku));
    if (times.includes(SETBACKS_BEFORE_WARNING)) parts.observer.stalled(setback);
    return undefined;
  }
}
