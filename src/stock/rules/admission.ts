import type { Draft } from "../draft.js";
import type { Item } from "../model.js";
import { Refusal } from "../refusal.js";

/** Why this buyer may not take this many now, by sale or by hold, if there is a reason. */
export function refuseToAdmit(draft: Draft, quantity: number, buyer: string | null | undefined): Refusal | undefined {
  return (
    outsideWindow(draft) ??
    overLimit(draft, quantity, buyer) ??
    (quantity > draft.item.remaining ? soldOut(draft.item, quantity) : undefined)
  );
}

function outsideWindow({ item, now }: Draft): Refusal | undefined {
  const { opensAt, closesAt } = item.rules;
  if (opensAt && now < opensAt)
    return new Refusal("not_open", `The sale opens at ${opensAt}. Come back then.`, { opensAt });
  if (closesAt && now >= closesAt) return new Refusal("closed", `The sale closed at ${closesAt}.`, { closesAt });
  return undefined;
}

function overLimit(draft: Draft, quantity: number, buyer: string | null | undefined): Refusal | undefined {
  const { limitPerBuyer } = draft.item.rules;
  if (limitPerBuyer === null) return undefined;
  if (!buyer)
    return new Refusal("buyer_required", "This item has a limit per buyer. Name the buyer, in a new purchase or hold.");
  const allowance = Math.max(0, limitPerBuyer - draft.claimOf(buyer));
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
