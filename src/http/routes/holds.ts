import { z } from "zod";
import { flag, label, wholeNumber } from "../../stock/fields.js";
import { type Route, route } from "../route.js";
import { hold, order } from "./answers.js";
import { purchase, search } from "./inputs.js";

const ttlSeconds = wholeNumber(1, 86_400);

// A command on a hold goes to the queue of the hold's item, so each looks that up first. It never changes.

export const holdRoutes: Route[] = [
  route({
    method: "post",
    path: "/holds",
    summary: "Set stock aside while the buyer pays",
    access: "api",
    input: purchase.extend({ ttlSeconds: ttlSeconds.default(600) }),
    output: hold,
    status: 201,
    handle: (input, { run }) => run({ type: "hold", ...input }),
  }),
  route({
    method: "get",
    path: "/holds",
    summary: "Find holds by buyer or reference",
    access: "api",
    input: search,
    output: z.object({ holds: z.array(hold), next: z.string().nullable() }),
    handle: (input, { find }) => find.holds(input),
  }),
  route({
    method: "get",
    path: "/holds/{id}",
    summary: "Read a hold",
    access: "api",
    input: z.object({ id: label }),
    output: hold,
    handle: ({ id }, { find }) => find.hold(id),
  }),
  route({
    method: "post",
    path: "/holds/{id}/confirm",
    summary: "Turn a hold into an order",
    access: "api",
    input: z.object({ id: label, reacquire: flag.default(false) }),
    output: order,
    async handle({ id, reacquire }, { find, run }) {
      const { sku, holdId, buyer } = await find.hold(id);
      return run({ type: "confirm", sku, holdId, buyer, reacquire });
    },
  }),
  route({
    method: "post",
    path: "/holds/{id}/extend",
    summary: "Give a live hold a new time to live, from now",
    access: "api",
    input: z.object({ id: label, ttlSeconds }),
    output: hold,
    async handle({ id, ttlSeconds }, { find, run }) {
      const { sku, holdId } = await find.hold(id);
      return run({ type: "extend", sku, holdId, ttlSeconds });
    },
  }),
  route({
    method: "post",
    path: "/holds/{id}/cancel",
    summary: "Give a hold's stock back",
    access: "api",
    input: z.object({ id: label }),
    output: hold,
    async handle({ id }, { find, run }) {
      const { sku, holdId } = await find.hold(id);
      return run({ type: "cancel", sku, holdId });
    },
  }),
];
