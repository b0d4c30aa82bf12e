/** How long a basket round waits for its items' locks. */
const PATIENCE_MS = 100;
/** After this long, a lock that came late says nothing about its item. */
const SLOW_FOR_MS = 2000;
const MAX_ROW_PAUSE_MS = 250;
const MAX_REMEMBERED_ITEMS = 10_000;

/** The items that basket rounds leave out for now, so that baskets without them keep selling. */
export class DelayedItems {
  /** Items whose lock has been asked for, and has not come yet. */
  private readonly late = new Set<string>();
  /** For items whose lock came late, how long that took, and when it came. */
  private readonly waits = new Map<string, { ms: number; endedAt: number }>();
  private readonly lockedRows = new Map<string, { times: number; until: number }>();

  has(sku: string): boolean {
    return this.late.has(sku) || performance.now() < (this.lockedRows.get(sku)?.until ?? 0);
  }

  /** A lock that came late has a live but slow holder. The next round waits for it, so that its baskets do not starve. */
  patienceFor(skus: readonly string[]): number {
    let longestMs = 0;
    for (const sku of skus) {
      const wait = this.waits.get(sku);
      if (wait && performance.now() - wait.endedAt < SLOW_FOR_MS) longestMs = Math.max(longestMs, wait.ms);
      this.waits.delete(sku);
    }
    return PATIENCE_MS + 2 * longestMs;
  }

  /** Leaves the item out until `arrival` settles. */
  async lockIsLate(sku: string, arrival: Promise<unknown>, askedAt: number): Promise<void> {
    this.late.add(sku);
    try {
      await arrival;
      if (this.waits.size >= MAX_REMEMBERED_ITEMS) this.waits.clear();
      this.waits.set(sku, { ms: performance.now() - askedAt, endedAt: performance.now() });
    } finally {
      this.late.delete(sku);
    }
  }

  /** Leaves the item out for a pause that grows each time. Returns how many times in a row its row was locked. */
  rowIsLocked(sku: string): number {
    const times = (this.lockedRows.get(sku)?.times ?? 0) + 1;
    if (this.lockedRows.size >= MAX_REMEMBERED_ITEMS) this.lockedRows.clear();
    this.lockedRows.set(sku, { times, until: performance.now() + Math.min(4 * 2 ** times, MAX_ROW_PAUSE_MS) });
    return times;
  }

  rowsAreFree(skus: Iterable<string>): void {
    for (const sku of skus) this.lockedRows.delete(sku);
  }
}
