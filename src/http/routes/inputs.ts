import { z } from "zod";
import { label, quantity, sku, wholeNumber } from "../../stock/fields.js";
import { DEFAULT_SKU } from "../../stock/model.js";

// Input that several routes share.

type Text = z.ZodType<string>;
type Parties = { buyer: z.ZodOptional<Text>; reference: z.ZodOptional<Text> };

const parties: Parties = { buyer: label.optional(), reference: label.optional() };

export const limit: z.ZodType<number> = wholeNumber(1, 1000).default(100);

export const purchase: z.ZodObject<Parties & { sku: Text; quantity: z.ZodType<number> }> = z.object({
  sku: sku.default(DEFAULT_SKU),
  quantity: quantity.default(1),
  ...parties,
});

export const search: z.ZodObject<Parties & { after: z.ZodOptional<Text>; limit: typeof limit }> = z
  .object({ ...parties, after: label.optional(), limit })
  .refine(({ buyer, reference }) => buyer || reference, "Give a buyer or a reference to search for");
