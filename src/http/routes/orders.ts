import { z } from "zod";
import { flag, label, quantity } from "../../stock/fields.js";
import { type Route, route } from "../route.js";
import { order } from "./answers.js";
import { purchase, search } from "./inputs.js";

export const orderRoutes: Route[] = [
  route({
    method: "post",
    path: "/stock/decrement",
    summary: "Buy",
    access: "api",
    input: purchase,
    output: order,
    handle: (input, { run }) => run({ type: "sell", ...input }),
  }),
  route({
    method: "get",
    path: "/orders",
    summary: "Find orders by buyer or reference",
    access: "api",
    input: search,
    output: z.object({ orders: z.array(order), next: z.string().nullable() }),
    handle: (input, { find }) => find.orders(input),
  }),
  route({
    method: "get",
    path: "/orders/{orderId}",
    summary: "Read an order",
    access: "api",
    input: z.object({ orderId: label }),
    output: order,
    handle: ({ orderId }, { find }) => find.order(orderId),
  }),
  route({
    method: "post",
    path: "/orders/{orderId}/cancel",
    summary: "Refund an order, whole or in part",
    access: "api",
    input: z.object({ orderId: label, quantity: quantity.optional(), restock: flag.default(true) }),
    output: order,
    async handle(input, { find, run }) {
      const { sku } = await find.order(input.orderId);
      return run({ type: "refund", sku, ...input });
    },
  }),
];
