import type { Refund, Sell } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { NO_PARTIES, withCancelled } from "../model.js";
import { Refusal, unknownOrder } from "../refusal.js";
import { refuseToAdmit } from "./admission.js";

export function sell(draft: Draft, { sku, quantity, buyer: given, reference: named }: Sell): Change | Refusal {
  const [buyer, reference] = [given ?? null, named ?? null];
  const refusal = refuseToAdmit(draft, { sku, quantity, buyer });
  if (refusal) return refusal;
  const orderId = draft.stamp.newId();
  return { posting: { type: "sale", sku, delta: -quantity, quantity, orderId, holdId: null, buyer, reference } };
}

export function refund(draft: Draft, command: Refund): Change | Refusal {
  const order = draft.order(command.orderId);
  if (!order) return unknownOrder();
  const { sku, orderId, buyer, reference } = order;
  const refundable = order.quantity - order.cancelledQuantity;
  const quantity = command.quantity ?? refundable;
  if (quantity > refundable) {
    const detail = `quantity is ${quantity}, but only ${refundable} of this order can still be cancelled.`;
    return new Refusal("invalid_request", detail, { refundable });
  }
  if (quantity === 0) return { posting: { ...NO_PARTIES, type: "repeat", sku, delta: 0, orderId }, order };

  const delta = command.restock ? quantity : 0;
  return {
    posting: { type: "refund", sku, delta, quantity, orderId, holdId: null, buyer, reference },
    order: withCancelled(order, order.cancelledQuantity + quantity),
  };
}
