import { isDeepStrictEqual } from "node:util";
import type { Restock, SetRules, SetStock } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { NO_UNITS } from "../ledger.js";
import { type Line, MAX_STOCK } from "../model.js";
import type { ItemRow } from "../records.js";
import { invalid, Refusal, unknownItem } from "../refusal.js";
import { levelsBelow, MAX_CHAIN } from "../uses.js";
import { soldOut } from "./admission.js";

export function restock(draft: Draft, { sku, quantity }: Restock): Change | Refusal {
  if (!draft.has(sku)) return unknownItem(sku);
  const { remaining, unlimited } = draft.item(sku);
  if (unlimited) return invalid(`"${sku}" is unlimited, so it has no stock to add to.`, { sku });
  if (quantity > 0 && remaining + quantity > MAX_STOCK) {
    return invalid(`quantity would take the stock above ${MAX_STOCK}. Add less.`, { sku });
  }
  return soldOut(draft, [{ sku, quantity: -quantity }]) ?? changeOf("restock", sku, quantity);
}

export function setStock(draft: Draft, command: SetStock): Change | Refusal {
  const { sku, remaining, onHand, expectedRemaining, rules } = command;
  const item = draft.item(sku);
  const count = onHand === undefined ? remaining : onHand - item.held;
  const unlimited = command.unlimited ?? (count === undefined && item.unlimited);
  const uses = isDeepStrictEqual(command.uses, item.uses) ? undefined : command.uses;

  if (count === undefined && !unlimited && (item.unlimited || !draft.has(sku))) {
    return invalid(`remaining is required, because "${sku}" has no count yet.`, { sku });
  }
  const refusal =
    (uses && refuseUses(draft, sku, uses)) ??
    refuseKind(item, unlimited) ??
    refuseCount(item, count, expectedRemaining);
  if (refusal) return refusal;
  const after = unlimited ? 0 : (count ?? item.remaining);
  return { ...changeOf("set", sku, after - item.remaining), settings: { rules, unlimited, uses } };
}

export function setRules(draft: Draft, { sku, rules }: SetRules): Change | Refusal {
  return draft.has(sku) ? { ...changeOf("rules", sku, 0), settings: { rules } } : unknownItem(sku);
}

/** An UPDATE of `num` by hand gets its entry in the item's next round. An unlimited item's goes back to 0. */
export function adjustIfEdited(item: ItemRow | undefined): Change | undefined {
  if (!item || item.remaining === item.booked) return undefined;
  return changeOf("adjustment", item.sku, item.unlimited ? 0 : item.remaining - item.booked);
}

function refuseUses(draft: Draft, sku: string, uses: Line[]): Refusal | undefined {
  const levels = levelsBelow({ sku, quantity: 1 }, (each) => (each === sku ? uses : draft.usesOf(each)));
  const used = levels.flat();
  if (used.some((line) => line.sku === sku))
    return invalid(`uses would make a cycle: "${sku}" would use itself.`, { sku });
  const unknown = used.find((line) => !draft.has(line.sku))?.sku;
  if (unknown) return invalid(`uses names "${unknown}", but there is no such item. Create it first.`, { sku: unknown });
  if (draft.chainAbove(sku) + 1 + levels.length <= MAX_CHAIN) return undefined;
  return invalid(`uses would put "${sku}" in a chain of more than ${MAX_CHAIN} items. Use a shorter one.`, { sku });
}

function refuseKind({ sku, held, sold, unlimited }: ItemRow, willBeUnlimited: boolean): Refusal | undefined {
  if (unlimited === willBeUnlimited || held + sold === 0) return undefined;
  const detail = `"${sku}" has ${held} held and ${sold} sold, so it must stay ${unlimited ? "unlimited" : "counted"}.`;
  return new Refusal("item_in_use", detail, { sku, held, sold });
}

function refuseCount(item: ItemRow, count: number | undefined, expected: number | undefined): Refusal | undefined {
  const { sku, held } = item;
  const remaining = item.unlimited ? null : item.remaining;
  if (expected !== undefined && expected !== remaining) {
    const detail = `The stock is ${remaining ?? "unlimited"}, not ${expected}. Read it again, or restock by a quantity.`;
    return new Refusal("stock_changed", detail, { sku, remaining });
  }
  if (count === undefined || count >= 0) return undefined;
  const detail = `${held} of "${sku}" are held, which is more than onHand. Cancel holds, or wait until they end.`;
  return new Refusal("stock_held", detail, { sku, held });
}

function changeOf(type: "restock" | "set" | "rules" | "adjustment", sku: string, delta: number): Change {
  return { postings: [{ ...NO_UNITS, type, sku, delta }] };
}
