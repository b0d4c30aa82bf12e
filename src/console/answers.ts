import type { LedgerEntry } from "../client/answers.js";

// What the console's own endpoints answer. They serve only what the public API does not.

/** `GET /dashboard/session` */
export interface Session {
  /** Which token the request carried. Null if it had none, or a wrong one. */
  role: "admin" | "api" | "read" | null;
  /** True while API_TOKEN is unset: anyone may then read items, buy and refund. */
  isApiOpen: boolean;
  /** Whether the page offers the buttons that make up orders and stock. */
  isDemo: boolean;
  /** Whether the nodes run under `stocklock up`, which can break them. */
  isLab: boolean;
  /** The node's clock, in milliseconds since 1970. A browser's may be wrong. */
  now: number;
}

/** `GET /dashboard/used-by?sku=&after=`: the items on sale that use this one directly. */
export interface UsedBy {
  items: { sku: string; name: string | null; quantity: number }[];
  next: string | null;
}

/**
 * `GET /dashboard/history?orderId=` or `?holdId=`, oldest first. An order's history includes that of its hold.
 * `key` is null unless the caller may read the ledger. Requests that changed nothing are left out.
 */
export interface History {
  entries: LedgerEntry[];
  /** True if entries may be missing: there are too many, or a hold's lie too far apart in a busy item's ledger. */
  isCut: boolean;
}

/**
 * `GET /dashboard/item-sales?sku=&from=&stepSeconds=&steps=`: one item's sales in up to 200 equal steps of time.
 * A repeat is cheap if `from` is the same, or has moved by whole steps.
 */
export interface ItemSales {
  steps: { from: string; sold: number; refunded: number; used: number }[];
}

/** `GET /dashboard/webhooks` */
export interface Receivers {
  receivers: {
    name: string;
    /** Whether this node's settings still name it. */
    isConfigured: boolean;
    /** Events that it has not been sent yet. */
    lag: number;
    /** When its place in the feed last moved: by a delivery, by a replay, or when it was added. */
    deliveredAt: string | null;
    failuresInARow: number;
    lastError: string | null;
  }[];
}
