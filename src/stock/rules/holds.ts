import type { CancelHold, ConfirmHold, ExtendHold, PlaceHold } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { type Hold, NO_PARTIES } from "../model.js";
import { Refusal, unknownHold, unknownOrder } from "../refusal.js";
import { refuseToAdmit } from "./admission.js";

export function placeHold(draft: Draft, { sku, quantity, buyer, reference, ttlSeconds }: PlaceHold): Change | Refusal {
  const refusal = refuseToAdmit(draft, { sku, quantity, buyer: buyer ?? null });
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

  if (hold.status === "held") return orderFrom(hold, "confirm", draft.stamp.newId());
  if (hold.orderId !== null) {
    const order = draft.order(hold.orderId);
    return order ? { ...noChange(hold, order.orderId), order } : unknownOrder();
  }
  if (hold.status === "expired" && reacquire) {
    // Its stock went back, so this is a new sale under today's rules.
    return refuseToAdmit(draft, hold) ?? orderFrom(hold, "sale", draft.stamp.newId());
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
  if (hold.status !== "held") return noChange(hold, null);
  return changeOf("release", hold.quantity, { ...hold, status: "cancelled" });
}

export function expireIfDue(hold: Hold, now: string): Change | undefined {
  if (hold.status !== "held" || now < hold.expiresAt) return undefined;
  return changeOf("expire", hold.quantity, { ...hold, status: "expired" });
}

function changeOf(type: "hold" | "extend" | "release" | "expire", delta: number, hold: Hold): Change {
  const { sku, quantity, holdId, buyer, reference } = hold;
  return { posting: { type, sku, delta, quantity, orderId: null, holdId, buyer, reference }, hold };
}

function orderFrom(hold: Hold, type: "confirm" | "sale", orderId: string): Change {
  const { sku, quantity, holdId, buyer, reference } = hold;
  const delta = type === "sale" ? -quantity : 0;
  return {
    posting: { type, sku, delta, quantity, orderId, holdId, buyer, reference },
    hold: { ...hold, status: "confirmed", orderId },
  };
}

function noChange(hold: Hold, orderId: string | null): Change {
  return { posting: { ...NO_PARTIES, type: "repeat", sku: hold.sku, delta: 0, orderId, holdId: hold.holdId }, hold };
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
