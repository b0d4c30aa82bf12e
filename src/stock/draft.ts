import type { KeyedCommand } from "./commands.js";
import { type Entry, type ItemRow, itemOf, type Receipt } from "./model.js";
import type { Snapshot, Write } from "./store.js";

/** All that a round adds to its snapshot, so that deciding needs no clock and no randomness. */
export interface Stamp {
  node: string;
  fence: number | null;
  newId(): string;
}

/** What a rule wants written to the ledger. */
export type Change = Pick<Entry, "type" | "delta"> &
  Partial<Pick<Entry, "quantity" | "orderId" | "buyer" | "reference">>;

/** An item in the middle of a round: the snapshot, plus the changes decided so far. */
export class Draft {
  readonly item: ItemRow;
  private readonly entries: Receipt[] = [];
  private readonly receipts = new Map<string, Receipt>();

  constructor(
    private readonly snapshot: Snapshot,
    readonly stamp: Stamp,
  ) {
    const blank = { sku: snapshot.sku, remaining: 0, held: 0, sold: 0, version: 0, booked: 0 };
    this.item = { ...(snapshot.item ?? blank) };
  }

  get exists(): boolean {
    return this.snapshot.item !== undefined || this.entries.length > 0;
  }

  receiptFor(key: string): Receipt | undefined {
    return this.receipts.get(key) ?? this.snapshot.receipts.get(key);
  }

  /** Applies a change to the item and adds its entry. */
  book(change: Change, request?: KeyedCommand): Receipt {
    const { item } = this;
    item.version += 1;
    item.booked += change.delta;
    item.remaining = item.booked;
    if (change.type === "sale") item.sold -= change.delta;

    const entry: Receipt = {
      sku: item.sku,
      seq: item.version,
      type: change.type,
      delta: change.delta,
      balance: item.remaining,
      quantity: change.quantity ?? null,
      orderId: change.orderId ?? null,
      buyer: change.buyer ?? null,
      reference: change.reference ?? null,
      key: request?.key ?? null,
      node: this.stamp.node,
      fence: this.stamp.fence,
      at: this.snapshot.now,
      fingerprint: request?.fingerprint ?? null,
      answer: request && change.type !== "sale" ? itemOf(item) : null,
    };
    this.entries.push(entry);
    if (request) this.receipts.set(request.key, entry);
    return entry;
  }

  toWrite(): Write | undefined {
    return this.entries.length > 0
      ? { before: this.snapshot.item, after: this.item, entries: this.entries }
      : undefined;
  }
}
