import { z } from "zod";
import {
  EFFECTS,
  type EntryType,
  type Hold,
  type Item,
  type ListedEntry,
  type Order,
  type Rules,
} from "../../stock/model.js";

// The answers, for /openapi.json. The compiler holds each against the model.

const text = z.string();
const instant = z.iso.datetime();
const parties = { buyer: text.nullable(), reference: text.nullable() };

const rules: z.ZodType<Rules> = z
  .object({ limitPerBuyer: z.int().nullable(), opensAt: instant.nullable(), closesAt: instant.nullable() })
  .meta({ id: "Rules" });

export const item: z.ZodType<Item> = z
  .object({ sku: text, remaining: z.int(), held: z.int(), sold: z.int(), rules })
  .meta({ id: "Item" });

export const order: z.ZodType<Order> = z
  .object({
    orderId: text,
    status: z.enum(["confirmed", "cancelled"]),
    sku: text,
    quantity: z.int(),
    cancelledQuantity: z.int(),
    remaining: z.int().describe("The stock just after this order"),
    ...parties,
    holdId: text.nullable(),
    node: text,
    createdAt: instant,
  })
  .meta({ id: "Order" });

export const hold: z.ZodType<Hold> = z
  .object({
    holdId: text,
    status: z.enum(["held", "confirmed", "cancelled", "expired"]),
    sku: text,
    quantity: z.int(),
    ...parties,
    orderId: text.nullable(),
    createdAt: instant,
    expiresAt: instant,
  })
  .meta({ id: "Hold" });

/** Every type of entry has the same fields. */
export const entry: z.ZodType<{ [Field in keyof ListedEntry]: ListedEntry[Field] }> = z
  .object({
    sku: text,
    seq: z.int(),
    type: z.enum(Object.keys(EFFECTS) as EntryType[]),
    delta: z.int(),
    balance: z.int(),
    quantity: z.int().nullable(),
    orderId: text.nullable(),
    holdId: text.nullable(),
    ...parties,
    key: text.nullable(),
    node: text,
    fence: z.int().nullable(),
    at: instant,
    rules: rules.nullable(),
  })
  .meta({ id: "Entry" });
