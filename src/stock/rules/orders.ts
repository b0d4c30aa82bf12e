import type { Refund, Sell } from "../commands.js";
import type { Change, Draft } from "../draft.js";
import { withCancelled } from "../model.js";
import { Refusal, unknownOrder } from "../refusal.js";
import { refuseToAdmit } from "./admission.js";

export function sell(draft: Draft, { quantity, buyer, reference }: Sell): Change | Refusal {
  const refusal = refuseToAdmit(draft, quantity, buyer);
  return refusal ?? { type: "sale", delta: -quantity, quantity, orderId: draft.stamp.newId(), buyer, reference };
}

export function refund(draft: Draft, command: Refund): Change | Refusal {
  const order = draft.order(command.orderId);
  if (!order) return unknownOrder();
  const { orderId, buyer, reference } = order;
  const refundable = order.quantity - order.cancelledQuantity;
  const quantity = command.quantity ?? refundable;
  if (quantity > refundable) {
    const detail = `quantity is ${quantity}, but only ${refundable} of this order can still be cancelled.`;
    return new Refusal("invalid_request", detail, { refundable });
  }
  if (quantity === 0) return { type: "repeat", delta: 0, orderId, order };

  const after = withCancelled(order, order.cancelledQuantity + quantity);
  return { type: "refund", delta: command.restock ? quantity : 0, quantity, orderId, buyer, reference, order: after };
}
