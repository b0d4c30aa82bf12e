import type { CancelHold, ConfirmHold, ExtendHold, PlaceHold } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { NO_UNITS, type Posting } from "../ledger.js";
import type { Hold, Line } from "../model.js";
import { type HoldPart, holdOf } from "../records.js";
import { Refusal, unknownHold, unknownOrder } from "../refusal.js";
import { admit } from "./admission.js";
import { orderPostings } from "./orders.js";

/** What one unit does to `remaining`. */
const DIRECTION = { hold: -1, extend: 0, release: +1, expire: +1 };

export function placeHold(draft: Draft, { lines, buyer, reference, ttlSeconds }: PlaceHold): Change | Refusal {
  const parts = admit(draft, lines, buyer ?? null);
  if (parts instanceof Refusal) return parts;
  const hold = {
    holdId: draft.stamp.newId(),
    status: "held",
    placedWith: (lines[0] as Line).sku,
    buyer: buyer ?? null,
    reference: reference ?? null,
    orderId: null,
    createdAt: draft.now,
    expiresAt: secondsAfter(draft.now, ttlSeconds),
  } as const;
  return changeOf(
    "hold",
    parts.map((part) => ({ ...hold, ...part })),
    {},
  );
}

export function confirmHold(draft: Draft, { holdId, reacquire }: ConfirmHold): Change | Refusal {
  const parts = draft.hold(holdId);
  if (!parts) return unknownHold();
  const hold = holdOf(parts, draft.now);
  if (hold.orderId !== null) {
    const order = draft.order(hold.orderId);
    return order ? { ...noChange(hold), order } : unknownOrder();
  }
  const isLive = hold.status === "held";
  if (!isLive && !(hold.status === "expired" && reacquire)) return noLongerLive(hold);

  // An expired hold's stock went back, so it becomes a new sale, under today's rules and uses.
  const taken = isLive ? parts : admit(draft, hold.lines, hold.buyer);
  if (taken instanceof Refusal) return taken;
  const orderId = draft.stamp.newId();
  return {
    postings: orderPostings(isLive ? "confirm" : "sale", taken, { ...hold, orderId }),
    holdParts: parts.map((part) => ({ ...part, status: "confirmed", orderId })),
  };
}

export function extendHold(draft: Draft, { holdId, ttlSeconds }: ExtendHold): Change | Refusal {
  const parts = liveParts(draft, holdId);
  if (parts instanceof Refusal) return parts;
  return changeOf("extend", parts, { expiresAt: secondsAfter(draft.now, ttlSeconds) });
}

export function cancelHold(draft: Draft, { holdId }: CancelHold): Change | Refusal {
  const parts = draft.hold(holdId);
  if (!parts) return unknownHold();
  const hold = holdOf(parts, draft.now);
  if (hold.status === "confirmed") return noLongerLive(hold);
  return hold.status === "held" ? changeOf("release", parts, { status: "cancelled" }) : noChange(hold);
}

export function expire(due: readonly HoldPart[]): Change {
  return changeOf("expire", due, { status: "expired" });
}

export function liveParts(draft: Draft, holdId: string): readonly HoldPart[] | Refusal {
  const parts = draft.hold(holdId);
  if (!parts) return unknownHold();
  const hold = holdOf(parts, draft.now);
  return hold.status === "held" ? parts : noLongerLive(hold);
}

export function holdPosting(type: keyof typeof DIRECTION, part: HoldPart, quantity: number = part.quantity): Posting {
  const { sku, via, holdId, buyer, reference } = part;
  const delta = DIRECTION[type] * quantity;
  return { type, sku, delta, quantity, via, orderId: null, holdId, buyer, reference, reason: null };
}

export function noChange({ holdId, orderId, lines }: Hold): Change {
  return { postings: [{ ...NO_UNITS, type: "repeat", sku: (lines[0] as Line).sku, delta: 0, orderId, holdId }] };
}

function changeOf(type: keyof typeof DIRECTION, parts: readonly HoldPart[], changes: Partial<HoldPart>): Change {
  return {
    postings: parts.map((part) => holdPosting(type, part)),
    holdParts: parts.map((part) => ({ ...part, ...changes })),
  };
}

function noLongerLive({ status, orderId, expiresAt }: Hold): Refusal {
  if (status === "confirmed") {
    return new Refusal("hold_confirmed", "The hold has become an order. Cancel the order instead.", { orderId });
  }
  if (status === "cancelled") return new Refusal("hold_cancelled", "The hold was cancelled. Place a new one.");
  const detail = `The hold expired at ${expiresAt}. Place a new one, or confirm with reacquire to take fresh stock.`;
  return new Refusal("hold_expired", detail, { expiresAt });
}

function secondsAfter(time: string, seconds: number): string {
  return new Date(Date.parse(time) + seconds * 1000).toISOString();
}
