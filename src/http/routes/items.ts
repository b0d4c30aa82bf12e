import { z } from "zod";
import { quantity, sku, stock, stockChange, time, wholeNumber } from "../../stock/fields.js";
import { NO_RULES, type Rules } from "../../stock/model.js";
import { type Route, route } from "../route.js";
import { entry, item } from "./answers.js";
import { limit } from "./inputs.js";

const ruleFields = {
  limitPerBuyer: quantity.nullable().default(null),
  opensAt: time.nullable().default(null),
  closesAt: time.nullable().default(null),
};

const opensFirst = ({ opensAt, closesAt }: Rules) => !opensAt || !closesAt || opensAt < closesAt;
const OPENS_FIRST = { path: ["closesAt"], error: "must be after opensAt" };

const nestedRules = z
  .strictObject(ruleFields, {
    error: (issue) =>
      `must be an object of ${Object.keys(ruleFields).join(", ")}${"keys" in issue ? `, not ${issue.keys}` : ""}`,
  })
  .refine(opensFirst, OPENS_FIRST);

export const itemRoutes: Route[] = [
  route({
    method: "get",
    path: "/items",
    summary: "List the items",
    access: "api",
    input: z.object({ after: sku.optional(), limit }),
    output: z.object({ items: z.array(item), next: z.string().nullable() }),
    handle: (page, { find }) => find.items(page),
  }),
  route({
    method: "get",
    path: "/items/{sku}",
    summary: "Read an item",
    access: "api",
    input: z.object({ sku }),
    output: item,
    handle: ({ sku }, { find }) => find.item(sku),
  }),
  route({
    method: "put",
    path: "/items/{sku}",
    summary: "Create an item or set its stock",
    access: "admin",
    input: z.object({ sku, remaining: stock, expectedRemaining: stock.optional(), rules: nestedRules.nullish() }),
    output: item,
    handle: ({ rules, ...input }, { run }) => run({ type: "set", ...input, rules: rules === null ? NO_RULES : rules }),
  }),
  route({
    method: "put",
    path: "/items/{sku}/rules",
    summary: "Replace an item's limit per buyer, opening time and closing time",
    access: "admin",
    input: z.object({ sku, ...ruleFields }).refine(opensFirst, OPENS_FIRST),
    output: item,
    handle: ({ sku, ...rules }, { run }) => run({ type: "rules", sku, rules }),
  }),
  route({
    method: "post",
    path: "/items/{sku}/restock",
    summary: "Add stock, or write it off with a negative quantity",
    access: "admin",
    input: z.object({ sku, quantity: stockChange }),
    output: item,
    handle: (input, { run }) => run({ type: "restock", ...input }),
  }),
  route({
    method: "get",
    path: "/items/{sku}/ledger",
    summary: "Read an item's ledger",
    access: "admin",
    input: z.object({ sku, after: wholeNumber(0, Number.MAX_SAFE_INTEGER).optional(), limit }),
    output: z.object({ entries: z.array(entry), next: z.int().nullable() }),
    handle: ({ sku, ...page }, { find }) => find.ledger(sku, page),
  }),
];
