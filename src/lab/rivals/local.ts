import { none } from "./none.js";
import type { Rival, Servers } from "./rival.js";

/** A mutex per item inside each process, like Java's `synchronized`. It is right on one node, and not on two. */
export function local(servers: Servers): Rival {
  const unguarded = none(servers);
  const lastInLine = new Map<string, Promise<unknown>>();
  return {
    async sell(sku, quantity) {
      const sell = () => unguarded.sell(sku, quantity);
      const turn = lastInLine.get(sku)?.then(sell, sell) ?? sell();
      lastInLine.set(sku, turn);
      try {
        return await turn;
      } finally {
        if (lastInLine.get(sku) === turn) lastInLine.delete(sku);
      }
    },
  };
}
