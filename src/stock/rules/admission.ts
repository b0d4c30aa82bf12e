import type { Draft } from "../draft.js";
import type { Item } from "../model.js";
import { Refusal } from "../refusal.js";

/** A buyer's wish for some of an item, by sale or by hold. */
interface Demand {
  sku: string;
  quantity: number;
  buyer: string | null;
}

/** Why the demand cannot be met now, if there is a reason. */
export function refuseToAdmit(draft: Draft, demand: Demand): Refusal | undefined {
  const item = draft.item(demand.sku);
  return (
    outsideWindow(item, draft.now) ??
    overLimit(draft, demand) ??
    (demand.quantity > item.remaining ? soldOut(item, demand.quantity) : undefined)
  );
}

function outsideWindow(item: Item, now: string): Refusal | undefined {
  const { opensAt, closesAt } = item.rules;
  if (opensAt && now < opensAt)
    return new Refusal("not_open", `The sale opens at ${opensAt}. Come back then.`, { opensAt });
  if (closesAt && now >= closesAt) return new Refusal("closed", `The sale closed at ${closesAt}.`, { closesAt });
  return undefined;
}

function overLimit(draft: Draft, { sku, quantity, buyer }: Demand): Refusal | undefined {
  const { limitPerBuyer } = draft.item(sku).rules;
  if (limitPerBuyer === null) return undefined;
  if (!buyer)
    return new Refusal("buyer_required", "This item has a limit per buyer. Name the buyer, in a new purchase or hold.");
  const allowance = Math.max(0, limitPerBuyer - draft.claimOf({ sku, buyer }));
  if (quantity <= allowance) return undefined;
  const detail = `The limit is ${limitPerBuyer} per buyer, live holds included. This buyer may take ${allowance} more.`;
  return new Refusal("limit_reached", detail, { limitPerBuyer, allowance });
}

export function soldOut({ sku, remaining, held }: Item, wanted: number): Refusal {
  const detail =
    remaining === 0
      ? `"${sku}" is sold out. Try again ${held > 0 ? "later: holds may lapse" : "after a restock"}.`
      : `"${sku}" has ${remaining} left, fewer than ${wanted}. Ask for at most ${remaining}.`;
  return new Refusal("sold_out", detail, { remaining });
}
