import type { ItemQueues } from "./queues.js";
import type { StockStore } from "./store.js";

const SWEEP_EVERY_MS = 250;
const MAX_ITEMS_AT_ONCE = 1000;

/**
 * Brings lapsed stock back when nobody is buying, by starting a round on each item that has due holds.
 * Every node sweeps, so there is no leader to lose. Returns the function that stops it.
 */
export function startSweeper(store: StockStore, queues: ItemQueues, onError: (error: unknown) => void): () => void {
  const underWay = new Set<string>();
  let asking = false;
  let stopped = false;

  async function sweep(sku: string): Promise<void> {
    underWay.add(sku);
    await queues.submit({ type: "sweep", sku }, "", () => stopped);
    underWay.delete(sku);
  }

  async function look(): Promise<void> {
    if (asking) return;
    asking = true;
    try {
      for (const sku of await store.dueSkus(MAX_ITEMS_AT_ONCE)) {
        if (!underWay.has(sku) && underWay.size < MAX_ITEMS_AT_ONCE) void sweep(sku);
      }
    } catch (error) {
      onError(error);
    }
    asking = false;
  }

  const timer = setInterval(look, SWEEP_EVERY_MS);
  return () => {
    stopped = true;
    clearInterval(timer);
  };
}
