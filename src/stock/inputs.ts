import { z } from "zod";
import type { ConfirmHold, ExtendHold, PlaceHold, Refund, Restock, Sell, SetStock } from "./commands.js";
import { flag, label, optional, quantity, sku, stock, stockChange, time, wholeNumber } from "./fields.js";
import { DEFAULT_SKU, NO_RULES, type Rules } from "./model.js";
import { invalid, quoted } from "./refusal.js";
import type { Page, Search } from "./store.js";

// What each operation of the service takes. The routes describe themselves with the same schemas.

/** An operation's input as it was given, from a body, a URL or the command line. */
export type Fields = Readonly<Record<string, unknown>>;

export type Input<Checked> = z.ZodType<Checked> & { shape: z.ZodObject["shape"] };

/** Gives the fields tidied and with their defaults, or throws a refusal that names the bad ones. */
export function check<Checked>(input: Input<Checked>, fields: Fields): Checked {
  const unknown = Object.keys(fields).find((name) => !Object.hasOwn(input.shape, name));
  if (unknown !== undefined) {
    const known = Object.keys(input.shape).join(", ") || "no fields";
    throw invalid(`${quoted(unknown)} is not a field of this request, which takes ${known}.`);
  }
  const result = input.safeParse(fields);
  if (result.success) return result.data;
  throw invalid(result.error.issues.map((issue) => `${issue.path.join(".")} ${issue.message}.`.trim()).join(" "));
}

const limit = wholeNumber(1, 1000).default(100);
const ttlSeconds = wholeNumber(1, 86_400);
const parties = { buyer: optional(label), reference: optional(label) };
const purchase = { sku: sku.default(DEFAULT_SKU), quantity: quantity.default(1), ...parties };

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
  .refine(opensFirst, OPENS_FIRST)
  .nullable()
  .transform((rules) => rules ?? NO_RULES);

export const sell: Input<Omit<Sell, "type">> = z.object(purchase);

export const refund: Input<Omit<Refund, "type" | "sku">> = z.object({
  orderId: label,
  quantity: quantity.optional(),
  restock: flag.default(true),
});

export const placeHold: Input<Omit<PlaceHold, "type">> = z.object({ ...purchase, ttlSeconds: ttlSeconds.default(600) });

export const confirmHold: Input<{ id: string } & Pick<ConfirmHold, "reacquire">> = z.object({
  id: label,
  reacquire: flag.default(false),
});

export const extendHold: Input<{ id: string } & Pick<ExtendHold, "ttlSeconds">> = z.object({ id: label, ttlSeconds });

export const setStock: Input<Omit<SetStock, "type">> = z.object({
  sku,
  remaining: stock,
  expectedRemaining: stock.optional(),
  rules: nestedRules.optional(),
});

export const setRules: Input<{ sku: string } & Rules> = z
  .object({ sku, ...ruleFields })
  .refine(opensFirst, OPENS_FIRST);

export const restock: Input<Omit<Restock, "type">> = z.object({ sku, quantity: stockChange });

export const oneItem: Input<{ sku: string }> = z.object({ sku });
export const oneOrder: Input<{ orderId: string }> = z.object({ orderId: label });
export const oneHold: Input<{ id: string }> = z.object({ id: label });

export const itemPage: Input<Page<string>> = z.object({ after: sku.optional(), limit });

export const ledgerPage: Input<{ sku: string } & Page<number>> = z.object({
  sku,
  after: wholeNumber(0, Number.MAX_SAFE_INTEGER).optional(),
  limit,
});

export const search: Input<Search> = z
  .object({ ...parties, after: label.optional(), limit })
  .refine(({ buyer, reference }) => buyer || reference, "Give a buyer or a reference to search for");
