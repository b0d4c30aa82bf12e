import type { Restock, SetRules, SetStock } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { type ItemRow, MAX_STOCK, NO_PARTIES } from "../model.js";
import { invalid, Refusal } from "../refusal.js";
import { soldOut } from "./admission.js";

export function restock(draft: Draft, { sku, quantity }: Restock): Change | Refusal {
  const item = draft.item(sku);
  if (-quantity > item.remaining) return soldOut(item, -quantity);
  if (quantity > 0 && item.remaining + quantity > MAX_STOCK) {
    return invalid(`quantity would take the stock above ${MAX_STOCK}. Add less.`);
  }
  return { posting: { ...NO_PARTIES, type: "restock", sku, delta: quantity } };
}

export function setStock(draft: Draft, { sku, remaining, expectedRemaining, rules }: SetStock): Change | Refusal {
  const item = draft.item(sku);
  if (expectedRemaining !== undefined && expectedRemaining !== item.remaining) {
    const detail = `The stock is ${item.remaining}, not ${expectedRemaining}. Read it again, or restock by a quantity.`;
    return new Refusal("stock_changed", detail, { remaining: item.remaining });
  }
  return { posting: { ...NO_PARTIES, type: "set", sku, delta: remaining - item.remaining }, rules };
}

export function setRules({ sku, rules }: SetRules): Change {
  return { posting: { ...NO_PARTIES, type: "rules", sku, delta: 0 }, rules };
}

/** An UPDATE of `num` by hand gets its entry in the item's next round. */
export function adjustIfEdited({ sku, remaining, booked }: ItemRow): Change | undefined {
  if (remaining === booked) return undefined;
  return { posting: { ...NO_PARTIES, type: "adjustment", sku, delta: remaining - booked } };
}
