import type { Restock, Sell, SetStock } from "./commands.js";
import type { Change, Draft } from "./draft.js";
import { type Item, MAX_STOCK } from "./model.js";
import { Refusal } from "./refusal.js";

export function sell({ item, stamp }: Draft, { quantity, buyer, reference }: Sell): Change | Refusal {
  if (quantity > item.remaining) return soldOut(item, quantity);
  return { type: "sale", delta: -quantity, quantity, orderId: stamp.newId(), buyer, reference };
}

export function restock({ item }: Draft, { quantity }: Restock): Change | Refusal {
  if (-quantity > item.remaining) return soldOut(item, -quantity);
  if (quantity > 0 && item.remaining + quantity > MAX_STOCK) {
    return new Refusal("invalid_request", `quantity would take the stock above ${MAX_STOCK}. Add less.`);
  }
  return { type: "restock", delta: quantity };
}

export function setStock({ item }: Draft, { remaining, expectedRemaining }: SetStock): Change | Refusal {
  if (expectedRemaining !== undefined && expectedRemaining !== item.remaining) {
    const detail = `The stock is ${item.remaining}, not ${expectedRemaining}. Read it again, or restock by a quantity.`;
    return new Refusal("stock_changed", detail, { remaining: item.remaining });
  }
  return { type: "set", delta: remaining - item.remaining };
}

function soldOut({ sku, remaining }: Item, wanted: number): Refusal {
  const detail =
    remaining === 0
      ? `"${sku}" is sold out. Try again after a restock.`
      : `"${sku}" has ${remaining} left, fewer than ${wanted}. Ask for at most ${remaining}.`;
  return new Refusal("sold_out", detail, { remaining });
}
