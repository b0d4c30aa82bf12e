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
  /** A request that changed nothing. The entry keeps its key and its answer. */
  repeat: { held: 0, sold: 0 },
} as const;

export type EntryType = keyof typeof EFFECTS;

interface Parties {
  quantity: number;
  buyer: string | null;
  reference: string | null;
}

/** The fields of an entry that is about no order and no hold. */
export const NO_PARTIES = { quantity: null, orderId: null, holdId: null, buyer: null, reference: null } as const;

/** What happened to an item. `delta` is the change of its `remaining`. */
export type Posting = { sku: string; delta: number } & (
  | ({ type: "sale" | "confirm"; orderId: string; holdId: string | null } & Parties)
  | ({ type: "refund"; orderId: string; holdId: null } & Parties)
  | ({ type: "hold" | "extend" | "release" | "expire"; orderId: null; holdId: string } & Parties)
  | ({ type: "restock" | "set" | "rules" | "adjustment" } & typeof NO_PARTIES)
  | { type: "repeat"; quantity: null; orderId: string | null; holdId: string | null; buyer: null; reference: null }
);

/** One line of the ledger: a posting, and when and by whom it was booked. */
export type Entry = Posting & {
  seq: number;
  balance: number;
  /** The idempotency key of the request that made the entry. */
  key: string | null;
  node: string;
  fence: number | null;
  at: string;
};

/** An entry as it is listed. One that was answered with the item shows the rules in force from then on. */
export type ListedEntry = Entry & { rules: Rules | null };

/** An entry with what it takes to answer its request again. */
export type Receipt = Entry & {
  fingerprint: string | null;
  /** Null where the answer is `orderOf` the entry: sales are most of the ledger, so they are stored once. */
  answer: Answer | null;
};

export type OrderEntry = Entry & { type: "sale" | "confirm" };

export function makesOrder<P extends Posting>(posting: P): posting is P & { type: "sale" | "confirm" } {
  return posting.type === "sale" || posting.type === "confirm";
}

export function blankItem(sku: string): ItemRow {
  return { sku, remaining: 0, held: 0, sold: 0, rules: NO_RULES, version: 0, booked: 0 };
}

export function itemOf({ sku, remaining, held, sold, rules }: ItemRow): Item {
  return { sku, remaining, held, sold, rules };
}

/** The order that a `sale` or `confirm` entry made. */
export function orderOf(sale: OrderEntry): Order {
  return {
    orderId: sale.orderId,
    status: "confirmed",
    sku: sale.sku,
    quantity: sale.quantity,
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
