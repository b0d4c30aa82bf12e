import { z } from "zod";
import { label, quantity, sku, stock, stockChange, wholeNumber } from "../stock/fields.js";
import { DEFAULT_SKU } from "../stock/model.js";
import { type Route, route } from "./route.js";

const limit = wholeNumber(1, 1000).default(100);
const seq = wholeNumber(0, Number.MAX_SAFE_INTEGER);

export const routes: Route[] = [
  route({
    method: "post",
    path: "/stock/decrement",
    access: "api",
    input: z.object({
      sku: sku.default(DEFAULT_SKU),
      quantity: quantity.default(1),
      buyer: label.optional(),
      reference: label.optional(),
    }),
    handle: (input, { run }) => run({ type: "sell", ...input }),
  }),
  route({
    method: "get",
    path: "/orders/{orderId}",
    access: "api",
    input: z.object({ orderId: label }),
    handle: ({ orderId }, { find }) => find.order(orderId),
  }),
  route({
    method: "get",
    path: "/items",
    access: "api",
    input: z.object({ after: sku.optional(), limit }),
    handle: (page, { find }) => find.items(page),
  }),
  route({
    method: "get",
    path: "/items/{sku}",
    access: "api",
    input: z.object({ sku }),
    handle: ({ sku }, { find }) => find.item(sku),
  }),
  route({
    method: "put",
    path: "/items/{sku}",
    access: "admin",
    input: z.object({ sku, remaining: stock, expectedRemaining: stock.optional() }),
    handle: (input, { run }) => run({ type: "set", ...input }),
  }),
  route({
    method: "post",
    path: "/items/{sku}/restock",
    access: "admin",
    input: z.object({ sku, quantity: stockChange }),
    handle: (input, { run }) => run({ type: "restock", ...input }),
  }),
  route({
    method: "get",
    path: "/items/{sku}/ledger",
    access: "admin",
    input: z.object({ sku, after: seq.optional(), limit }),
    handle: ({ sku, ...page }, { find }) => find.ledger(sku, page),
  }),
];
