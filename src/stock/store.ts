import type { Entry, ItemRow, Receipt } from "./model.js";

/** What a round needs to know about an item. */
export interface Question {
  sku: string;
  keys: string[];
}

/** The reply to a question, all from one instant. */
export interface Snapshot {
  sku: string;
  item: ItemRow | undefined;
  /** What the keys were used for before, on any item. */
  receipts: ReadonlyMap<string, Receipt>;
  /** The store's time. No node's clock decides anything. */
  now: string;
}

export interface Write {
  /** The row as it was read. The write happens only if its `version` and `remaining` still stand. */
  before: ItemRow | undefined;
  after: ItemRow;
  entries: Receipt[];
}

/** `stale`: the item changed, or a key was used, since the read. `busy`: something else has locked the row. */
export type WriteResult = "committed" | "stale" | "busy";

export interface Page<Cursor> {
  after?: Cursor;
  limit: number;
}

export interface Listings {
  items(page: Page<string>): Promise<ItemRow[]>;
  entries(sku: string, page: Page<number>): Promise<Entry[]>;
}

export interface StockStore extends Listings {
  read(question: Question): Promise<Snapshot>;
  /** All or nothing. If it rejects, the write may or may not have happened: see `StoreError`. */
  commit(write: Write): Promise<WriteResult>;
  orderEntries(orderId: string): Promise<Entry[]>;
}

/** The whole store at one instant, for as long as the audit needs it. */
export interface FrozenStore extends Listings {
  /** SKUs that are in the ledger but are not items. */
  orphanedSkus(limit: number): Promise<string[]>;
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
