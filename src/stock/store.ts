import type { Hold, ItemRow, ListedEntry, Order, Receipt } from "./model.js";

/** What a round needs to know about an item. */
export interface Question {
  sku: string;
  keys: string[];
  holdIds: string[];
  orderIds: string[];
  buyers: Set<string>;
  /** The buyers' totals are read only if the item has a limit, or this round gives it one. */
  setsLimit: boolean;
}

/** The reply to a question, all from one instant. */
export interface Snapshot {
  sku: string;
  item: ItemRow | undefined;
  /** What the keys were used for before, on any item. */
  receipts: ReadonlyMap<string, Receipt>;
  /** The holds that were named, and a bounded number of those that are due. */
  holds: ReadonlyMap<string, Hold>;
  /** Whether due holds were left out: any of the item's, or any of the named buyers'. */
  moreDue: { ofItem: boolean; ofBuyers: boolean };
  /** The orders that were named, and those of the named holds. */
  orders: ReadonlyMap<string, Order>;
  /** Each buyer's units in live holds and uncancelled orders. */
  claims: ReadonlyMap<string, number>;
  /** The store's time. No node's clock decides anything. */
  now: string;
}

export interface Write {
  /** The row as it was read. The write happens only if its `version` and `remaining` still stand. */
  before: ItemRow | undefined;
  after: ItemRow;
  entries: Receipt[];
  /** The holds that were made or changed. */
  holds: Hold[];
}

/** `stale`: the item changed, or a key was used, since the read. `busy`: something else has locked the row. */
export type WriteResult = "committed" | "stale" | "busy";

export interface Page<Cursor> {
  after?: Cursor;
  limit: number;
}

export interface Listings {
  items(page: Page<string>): Promise<ItemRow[]>;
  entries(sku: string, page: Page<number>): Promise<ListedEntry[]>;
}

/** Rows match every field that is given. */
export interface Search extends Page<string> {
  id?: string;
  buyer?: string;
  reference?: string;
}

export interface StockStore extends Listings {
  read(question: Question): Promise<Snapshot>;
  /**
   * All or nothing. If it rejects, the write may or may not have happened: see `StoreError`.
   * `alone` keeps a write that is likely to fail from sharing a commit with other items'.
   */
  commit(write: Write, options: { alone: boolean }): Promise<WriteResult>;
  orders(search: Search): Promise<Order[]>;
  holds(search: Search): Promise<Hold[]>;
  /** Items with holds that are due, the longest overdue first. */
  dueSkus(limit: number): Promise<string[]>;
}

/** The whole store at one instant, for as long as the audit needs it. */
export interface FrozenStore extends Listings {
  /** The faults that show only when rows are grouped by item, hold or order: at most `limit` of each kind. */
  crossCheck(limit: number): Promise<Fault[]>;
  /** The sales and holds that took a buyer past a limit while it was in force. */
  overLimit(period: LimitPeriod, limit: number): Promise<Fault[]>;
}

export interface Fault {
  code: string;
  sku: string;
  detail: string;
}

export interface LimitPeriod {
  sku: string;
  limitPerBuyer: number;
  firstSeq: number;
  lastSeq: number;
}

export class StoreError extends Error {
  constructor(
    cause: unknown,
    /** False if the statement was never sent, or its rollback was confirmed. */
    readonly mayHaveRun: boolean,
  ) {
    super(cause instanceof Error ? cause.message : String(cause), { cause });
  }
}
