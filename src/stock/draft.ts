import type { KeyedCommand } from "./commands.js";
import {
  type Answer,
  blankItem,
  EFFECTS,
  type Entry,
  type Hold,
  type ItemRow,
  itemOf,
  type Order,
  orderOf,
  type Receipt,
  type Rules,
} from "./model.js";
import type { Snapshot, Write } from "./store.js";

/** All that a round adds to its snapshot, so that deciding needs no clock and no randomness. */
export interface Stamp {
  node: string;
  fence: number | null;
  newId(): string;
}

/** What a rule wants done: a ledger entry, and the new state of what it touches. */
export interface Change
  extends Pick<Entry, "type" | "delta">,
    Partial<Pick<Entry, "quantity" | "orderId" | "buyer" | "reference">> {
  hold?: Hold;
  order?: Order;
  rules?: Rules;
}

/** An item in the middle of a round: the snapshot, plus the changes decided so far. */
export class Draft {
  readonly item: ItemRow;
  readonly now: string;
  private readonly entries: Receipt[] = [];
  private readonly receipts = new Map<string, Receipt>();
  private readonly holds = new Map<string, Hold>();
  private readonly orders = new Map<string, Order>();
  private readonly claims = new Map<string, number>();

  constructor(
    private readonly snapshot: Snapshot,
    readonly stamp: Stamp,
  ) {
    this.item = { ...(snapshot.item ?? blankItem(snapshot.sku)) };
    this.now = snapshot.now;
  }

  get exists(): boolean {
    return this.snapshot.item !== undefined || this.entries.length > 0;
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

  /** The units in a buyer's live holds and uncancelled orders. */
  claimOf(buyer: string): number {
    return this.claims.get(buyer) ?? this.snapshot.claims.get(buyer) ?? 0;
  }

  /** Applies a change and adds its entry. */
  book(change: Change, request?: KeyedCommand): Receipt {
    this.apply(change);
    const entry: Receipt = {
      sku: this.item.sku,
      seq: this.item.version,
      type: change.type,
      delta: change.delta,
      balance: this.item.remaining,
      quantity: change.quantity ?? null,
      orderId: change.orderId ?? null,
      holdId: change.hold?.holdId ?? null,
      buyer: change.buyer ?? null,
      reference: change.reference ?? null,
      key: request?.key ?? null,
      node: this.stamp.node,
      fence: this.stamp.fence,
      at: this.now,
      fingerprint: request?.fingerprint ?? null,
      answer: request ? this.answerTo(change) : null,
    };
    this.entries.push(entry);
    if (request) this.receipts.set(request.key, entry);
    if (change.hold && makesOrder(change)) this.orders.set(entry.orderId ?? "", orderOf(entry));
    return entry;
  }

  toWrite(): Write | undefined {
    if (this.entries.length === 0) return undefined;
    return { before: this.snapshot.item, after: this.item, entries: this.entries, holds: [...this.holds.values()] };
  }

  private apply({ type, delta, quantity, buyer, hold, order, rules }: Change): void {
    const { item } = this;
    const held = EFFECTS[type].held * (quantity ?? 0);
    const sold = EFFECTS[type].sold * (quantity ?? 0);
    item.version += 1;
    item.booked += delta;
    item.remaining = item.booked;
    item.held += held;
    item.sold += sold;
    if (rules) item.rules = rules;
    if (buyer) this.claims.set(buyer, this.claimOf(buyer) + held + sold);
    if (hold) this.holds.set(hold.holdId, hold);
    if (order) this.orders.set(order.orderId, order);
  }

  private answerTo(change: Change): Answer | null {
    return makesOrder(change) ? null : (change.order ?? change.hold ?? itemOf(this.item));
  }
}

function makesOrder({ type }: Change): boolean {
  return type === "sale" || type === "confirm";
}
