import type { CancelHold, ConfirmHold, ExtendHold, PlaceHold } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import type { EntryType, Hold } from "../model.js";
import { Refusal, unknownHold, unknownOrder } from "../refusal.js";
import { refuseToAdmit } from "./admission.js";

export function placeHold(draft: Draft, { sku, quantity, buyer, reference, ttlSeconds }: PlaceHold): Change | Refusal {
  const refusal = refuseToAdmit(draft, quantity, buyer);
  if (refusal) return refusal;
  return changeOf("hold", -quantity, {
    holdId: draft.stamp.newId(),
    status: "held",
    sku,
    quantity,
    buyer: buyer ?? null,
    reference: reference ?? null,
    orderId: null,
    createdAt: draft.now,
    expiresAt: secondsAfter(draft.now, ttlSeconds),
  });
}

export function confirmHold(draft: Draft, { holdId, reacquire }: ConfirmHold): Change | Refusal {
  const hold = draft.hold(holdId);
  if (!hold) return unknownHold();
  const confirmed = (): Hold => ({ ...hold, status: "confirmed", orderId: draft.stamp.newId() });

  if (hold.status === "held") return changeOf("confirm", 0, confirmed());
  if (hold.status === "confirmed") {
    const order = draft.order(hold.orderId ?? "");
    return order ? { type: "repeat", delta: 0, orderId: order.orderId, hold, order } : unknownOrder();
  }
  if (hold.status === "expired" && reacquire) {
    // Its stock went back, so this is a new sale under today's rules.
    return refuseToAdmit(draft, hold.quantity, hold.buyer) ?? changeOf("sale", -hold.quantity, confirmed());
  }
  return noLongerLive(hold);
}

export function extendHold(draft: Draft, { holdId, ttlSeconds }: ExtendHold): Change | Refusal {
  const hold = draft.hold(holdId);
  if (!hold) return unknownHold();
  if (hold.status !== "held") return noLongerLive(hold);
  return changeOf("extend", 0, { ...hold, expiresAt: secondsAfter(draft.now, ttlSeconds) });
}

export function cancelHold(draft: Draft, { holdId }: CancelHold): Change | Refusal {
  const hold = draft.hold(holdId);
  if (!hold) return unknownHold();
  if (hold.status === "confirmed") return noLongerLive(hold);
  if (hold.status !== "held") return { type: "repeat", delta: 0, hold };
  return changeOf("release", hold.quantity, { ...hold, status: "cancelled" });
}

export function expireIfDue(hold: Hold, now: string): Change | undefined {
  if (hold.status !== "held" || now < hold.expiresAt) return undefined;
  return changeOf("expire", hold.quantity, { ...hold, status: "expired" });
}

function changeOf(type: EntryType, delta: number, hold: Hold): Change {
  const { quantity, orderId, buyer, reference } = hold;
  return { type, delta, quantity, orderId, buyer, reference, hold };
}

function noLongerLive({ status, orderId, expiresAt }: Hold): Refusal {
  if (status === "confirmed") {
    return new Refusal("hold_confirmed", "The hold has become an order. Cancel the order instead.", { orderId });
  }
  if (status === "cancelled") return new Refusal("hold_cancelled", "The hold was cancelled. Place a new one.");
  const detail = `The hold lapsed at ${expiresAt}. Place a new one, or confirm with reacquire to take fresh stock.`;
  return new Refusal("hold_expired", detail, { expiresAt });
}

function secondsAfter(time: string, seconds: number): string {
  return new Date(Date.parse(time) + seconds * 1000).toISOString();
}
