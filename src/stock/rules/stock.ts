import type { Restock, SetRules, SetStock } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { MAX_STOCK } from "../model.js";
import { Refusal } from "../refusal.js";
import { soldOut } from "./admission.js";

export function restock({ item }: Draft, { quantity }: Restock): Change | Refusal {
  if (-quantity > item.remaining) return soldOut(item, -quantity);
  if (quantity > 0 && item.remaining + quantity > MAX_STOCK) {
    return new Refusal("invalid_request", `quantity would take the stock above ${MAX_STOCK}. Add less.`);
  }
  return { type: "restock", delta: quantity };
}

export function setStock({ item }: Draft, { remaining, expectedRemaining, rules }: SetStock): Change | Refusal {
  if (expectedRemaining !== undefined && expectedRemaining !== item.remaining) {
    const detail = `The stock is ${item.remaining}, not ${expectedRemaining}. Read it again, or restock by a quantity.`;
    return new Refusal("stock_changed", detail, { remaining: item.remaining });
  }
  return { type: "set", delta: remaining - item.remaining, rules };
}

export function setRules({ rules }: SetRules): Change {
  return { type: "rules", delta: 0, rules };
}
