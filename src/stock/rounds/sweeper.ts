import { pause } from "../deadline.js";
import type { Stamp } from "../draft.js";
import type { BackgroundStore } from "../store.js";
import { lockItems } from "./locks.js";
import { carryOut, plan, type RoundParts } from "./round.js";

const LOOK_EVERY_MS = 250;
const MAX_ITEMS_LISTED = 1000;
const MAX_ITEMS_PER_ROUND = 100;
const REDIS_PATIENCE_MS = 250;
/** Stock must not wait for a dead node's lease. After this long the version check alone guards its return. */
const GO_WITHOUT_LOCK_MS = 750;
/** While sales are waiting, a round is followed by a pause this many times as long. */
const REST_FACTOR = 4;
const MAX_TRIES = 3;

/**
 * Brings expired stock back when nobody is buying it: one round at a time, without commands, on many items.
 * Every node sweeps, so there is no leader to lose.
 */
export class Sweeper {
  /** For each due item whose lock could not be had, since when. */
  private lockedSince = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;
  private sweeping: Promise<void> | undefined;

  constructor(
    private readonly parts: RoundParts,
    private readonly store: Pick<BackgroundStore, "dueSkus">,
    private readonly isSelling: () => boolean,
  ) {}

  start(): void {
    this.timer = setInterval(() => {
      this.sweeping ??= this.sweepAll()
        .catch((error: unknown) => this.parts.observer.failed(error))
        .finally(() => (this.sweeping = undefined));
    }, LOOK_EVERY_MS);
  }

  /** Resolves when the round under way has released its locks. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.sweeping;
  }

  private async sweepAll(): Promise<void> {
    while (this.timer) {
      const startedAt = performance.now();
      const due = await this.store.dueSkus(MAX_ITEMS_LISTED);
      const stillDue = new Set(due);
      this.lockedSince = new Map([...this.lockedSince].filter(([sku]) => stillDue.has(sku)));
      if (due.length === 0 || !(await this.sweep(someOf(due)))) return;
      if (this.isSelling()) await pause(Math.min(LOOK_EVERY_MS, (performance.now() - startedAt) * REST_FACTOR));
    }
  }

  /** It waits for no lock: whoever has one expires that item's holds, or is dead. True if any hold expired. */
  private async sweep(skus: string[]): Promise<boolean> {
    const { fences, release } = await lockItems(this.parts.lock, skus, REDIS_PATIENCE_MS, { waitMs: 0 });
    for (const sku of skus) {
      if (!fences.has(sku) && this.hasWaitedEnough(sku)) fences.set(sku, null);
      // A round without the lock may make a live holder repeat its round, so the next one waits again.
      if (fences.has(sku)) this.lockedSince.delete(sku);
    }
    return this.expire(fences, MAX_TRIES).finally(release);
  }

  private hasWaitedEnough(sku: string): boolean {
    const since = this.lockedSince.get(sku) ?? performance.now();
    this.lockedSince.set(sku, since);
    return performance.now() - since >= GO_WITHOUT_LOCK_MS;
  }

  private async expire(fences: Stamp["fences"], tries: number): Promise<boolean> {
    if (fences.size === 0 || tries === 0) return false;
    const round = await plan(this.parts, fences, []);
    const setback = await carryOut(this.parts, round, { alone: true });
    if (!setback) return round.write !== undefined;
    // A failure on one item must not delay the return of other items' stock.
    return this.expire(new Map([...fences].filter(([sku]) => !setback.skus.includes(sku))), tries - 1);
  }
}

/** Nodes that sweep at the same time mostly choose different items. */
function someOf(due: string[]): string[] {
  const batches = Math.ceil(due.length / MAX_ITEMS_PER_ROUND);
  const start = Math.floor(Math.random() * batches) * MAX_ITEMS_PER_ROUND;
  return due.slice(start, start + MAX_ITEMS_PER_ROUND);
}
