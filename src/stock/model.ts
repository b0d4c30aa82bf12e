export const DEFAULT_SKU = "default";
export const MAX_STOCK = 10 ** 15;
export const MAX_QUANTITY = 1_000_000;

// Times are ISO 8601 in UTC with milliseconds, so they compare as strings.

/** Null: no such rule. */
export interface Rules {
  limitPerBuyer: number | null;
  opensAt: string | null;
  closesAt: string | null;
}

export const NO_RULES: Rules = { limitPerBuyer: null, opensAt: null, closesAt: null };

/** An item as callers see it. `remaining` is `lock_test.num`. */
export interface Item {
  sku: string;
  remaining: number;
  held: number;
  sold: number;
  rules: Rules;
}

export interface ItemRow extends Item {
  /** The `seq` of the item's last ledger entry. */
  version: number;
  /** The `balance` of that entry. It differs from `remaining` only after an UPDATE by hand. */
  booked: number;
}

export interface Order {
  orderId: string;
  status: "confirmed" | "cancelled";
  sku: string;
  quantity: number;
  cancelledQuantity: number;
  remaining: number;
  buyer: string | null;
  reference: string | null;
  holdId: string | null;
  node: string;
  createdAt: string;
}

export interface Hold {
  holdId: string;
  status: "held" | "confirmed" | "cancelled" | "expired";
  sku: string;
  quantity: number;
  buyer: string | null;
  reference: string | null;
  orderId: string | null;
  createdAt: string;
  expiresAt: string;
}

export type Answer = Item | Order | Hold;

/** What one unit of an entry's `quantity` does to an item's `held` and `sold`. Their sum counts against a buyer's limit. */
export const EFFECTS = {
  sale: { held: 0, sold: +1 },
  refund: { held: 0, sold: -1 },
  hold: { held: +1, sold: 0 },
  confirm: { held: -1, sold: +1 },
  release: { held: -1, sold: 0 },
  expire: { held: -1, sold: 0 },
  extend: { held: 0, sold: 0 },
  restock: { held: 0, sold: 0 },
  set: { held: 0, sold: 0 },
  rules: { held: 0, sold: 0 },
  adjustment: { held: 0, sold: 0 },
  /** A request for what was already so. The entry keeps its key and its answer. */
  repeat: { held: 0, sold: 0 },
} as const;

export type EntryType = keyof typeof EFFECTS;

/** One line of the ledger. */
export interface Entry {
  sku: string;
  seq: number;
  type: EntryType;
  delta: number;
  balance: number;
  quantity: number | null;
  orderId: string | null;
  holdId: string | null;
  buyer: string | null;
  reference: string | null;
  /** The idempotency key of the request that made the entry. */
  key: string | null;
  node: string;
  fence: number | null;
  at: string;
}

/** An entry as it is listed. One that was answered with the item shows the rules in force from then on. */
export interface ListedEntry extends Entry {
  rules: Rules | null;
}

/** An entry with what it takes to answer its request again. */
export interface Receipt extends Entry {
  fingerprint: string | null;
  /** Null where the answer is `orderOf` the entry: sales are most of the ledger, so they are stored once. */
  answer: Answer | null;
}

export function blankItem(sku: string): ItemRow {
  return { sku, remaining: 0, held: 0, sold: 0, rules: NO_RULES, version: 0, booked: 0 };
}

export function itemOf({ sku, remaining, held, sold, rules }: ItemRow): Item {
  return { sku, remaining, held, sold, rules };
}

/** The order that a `sale` or `confirm` entry made. */
export function orderOf(sale: Entry): Order {
  return {
    orderId: sale.orderId ?? "",
    status: "confirmed",
    sku: sale.sku,
    quantity: sale.quantity ?? 0,
    cancelledQuantity: 0,
    remaining: sale.balance,
    buyer: sale.buyer,
    reference: sale.reference,
    holdId: sale.holdId,
    node: sale.node,
    createdAt: sale.at,
  };
}

export function withCancelled(order: Order, cancelledQuantity: number): Order {
  return { ...order, cancelledQuantity, status: cancelledQuantity >= order.quantity ? "cancelled" : "confirmed" };
}
