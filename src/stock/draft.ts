import assert from "node:assert/strict";
import type { KeyedCommand } from "./commands.js";
import { assertCounts } from "./invariants.js";
import {
  type Answer,
  blankItem,
  EFFECTS,
  type Hold,
  type ItemRow,
  itemOf,
  makesOrder,
  type Order,
  orderOf,
  type Posting,
  type Receipt,
  type Rules,
} from "./model.js";
import { type Claimant, claimKey, type Snapshot, type Write } from "./store.js";

/** All that a round adds to its snapshot, so that deciding needs no clock and no randomness. */
export interface Stamp {
  node: string;
  /** The round's items, each with the fence of its lock. Null: the round goes without that lock. */
  fences: ReadonlyMap<string, number | null>;
  newId(): string;
}

/** What a rule wants done: a ledger entry, and the new state of what it touches. */
export interface Change {
  posting: Posting;
  hold?: Hold;
  order?: Order;
  rules?: Rules;
}

/** The stock in the middle of a round: the snapshot, plus the changes decided so far. */
export class Draft {
  readonly now: string;
  private readonly items = new Map<string, ItemRow>();
  private readonly entries: Receipt[] = [];
  private readonly receipts = new Map<string, Receipt>();
  private readonly holds = new Map<string, Hold>();
  private readonly orders = new Map<string, Order>();
  private readonly claims = new Map<string, number>();

  constructor(
    private readonly snapshot: Snapshot,
    readonly stamp: Stamp,
  ) {
    this.now = snapshot.now;
  }

  has(sku: string): boolean {
    return this.items.has(sku) || this.snapshot.items.has(sku);
  }

  /** An item that does not exist yet has no stock. */
  item(sku: string): Readonly<ItemRow> {
    return this.items.get(sku) ?? this.snapshot.items.get(sku) ?? blankItem(sku);
  }

  receipt(key: string): Receipt | undefined {
    return this.receipts.get(key) ?? this.snapshot.receipts.get(key);
  }

  hold(holdId: string): Hold | undefined {
    return this.holds.get(holdId) ?? this.snapshot.holds.get(holdId);
  }

  order(orderId: string): Order | undefined {
    return this.orders.get(orderId) ?? this.snapshot.orders.get(orderId);
  }

  claimOf(claimant: Claimant): number {
    const key = claimKey(claimant);
    return this.claims.get(key) ?? this.snapshot.claims.get(key) ?? 0;
  }

  /** Applies a change and adds its entry. */
  book({ posting, hold, order, rules }: Change, request?: KeyedCommand): Receipt {
    const fence = this.stamp.fences.get(posting.sku);
    assert(fence !== undefined, "a change concerns an item that is not in its round");
    const item = this.post(posting);
    if (rules) item.rules = rules;
    if (hold) this.holds.set(hold.holdId, hold);
    if (order) this.orders.set(order.orderId, order);

    const answer: Answer | null = request && !makesOrder(posting) ? (order ?? hold ?? itemOf(item)) : null;
    const entry: Receipt = {
      ...posting,
      seq: item.version,
      balance: item.remaining,
      key: request?.key ?? null,
      node: this.stamp.node,
      fence,
      at: this.now,
      fingerprint: request?.fingerprint ?? null,
      answer,
    };
    this.entries.push(entry);
    if (request) this.receipts.set(request.key, entry);
    if (hold && makesOrder(entry)) this.orders.set(entry.orderId, orderOf(entry));
    return entry;
  }

  toWrite(): Write | undefined {
    if (this.entries.length === 0) return undefined;
    const items = [...this.items.values()].map((after) => ({ before: this.snapshot.items.get(after.sku), after }));
    return { items, entries: this.entries, holds: [...this.holds.values()] };
  }

  private post({ sku, type, delta, quantity, buyer }: Posting): ItemRow {
    assert(quantity === null || quantity > 0, "an entry's quantity is not positive");
    const item = this.items.get(sku) ?? { ...this.item(sku) };
    this.items.set(sku, item);
    const held = EFFECTS[type].held * (quantity ?? 0);
    const sold = EFFECTS[type].sold * (quantity ?? 0);
    item.version += 1;
    item.booked += delta;
    item.remaining = item.booked;
    item.held += held;
    item.sold += sold;
    assertCounts(item);
    if (buyer) this.claims.set(claimKey({ sku, buyer }), this.claimOf({ sku, buyer }) + held + sold);
    return item;
  }
}
