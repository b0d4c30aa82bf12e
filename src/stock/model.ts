export const DEFAULT_SKU = "default";
export const MAX_STOCK = 10 ** 15;
export const MAX_QUANTITY = 1_000_000;

/** An item as callers see it. `remaining` is `lock_test.num`. */
export interface Item {
  sku: string;
  remaining: number;
  held: number;
  sold: number;
}

export interface ItemRow extends Item {
  /** The `seq` of the item's last ledger entry. */
  version: number;
  /** The `balance` of that entry. It differs from `remaining` only after an UPDATE by hand. */
  booked: number;
}

export interface Order {
  orderId: string;
  status: "confirmed";
  sku: string;
  quantity: number;
  remaining: number;
  buyer: string | null;
  reference: string | null;
  node: string;
  createdAt: string;
}

export type Answer = Item | Order;

export type EntryType = "sale" | "restock" | "set" | "adjustment";

/** One line of the ledger. */
export interface Entry {
  sku: string;
  seq: number;
  type: EntryType;
  delta: number;
  balance: number;
  quantity: number | null;
  orderId: string | null;
  buyer: string | null;
  reference: string | null;
  /** The idempotency key of the request that made the entry. */
  key: string | null;
  node: string;
  fence: number | null;
  at: string;
}

/** An entry with what it takes to answer its request again. */
export interface Receipt extends Entry {
  fingerprint: string | null;
  /** Null where the answer is `orderOf` the entry: sales are most of the ledger, so they are stored once. */
  answer: Answer | null;
}

export function itemOf({ sku, remaining, held, sold }: ItemRow): Item {
  return { sku, remaining, held, sold };
}

export function orderOf(sale: Entry): Order {
  return {
    orderId: sale.orderId ?? "",
    status: "confirmed",
    sku: sale.sku,
    quantity: sale.quantity ?? 0,
    remaining: sale.balance,
    buyer: sale.buyer,
    reference: sale.reference,
    node: sale.node,
    createdAt: sale.at,
  };
}
