import { withDeadline } from "./deadline.js";
import { type Hold, type Item, itemOf, type ListedEntry, type Order } from "./model.js";
import { questionFor } from "./question.js";
import { overloaded, timedOut, unknownHold, unknownItem, unknownOrder } from "./refusal.js";
import type { Page, Search, StockStore } from "./store.js";

const MAX_UNDER_WAY = 5000;

/** Reads. They take no lock, and throw a `Refusal` for what does not exist. */
export class Lookups {
  private underWay = 0;

  constructor(
    private readonly store: StockStore,
    private readonly timeoutMs: number,
  ) {}

  async item(sku: string): Promise<Item> {
    const { item } = await this.ask(() => this.store.read(questionFor(sku)));
    if (!item) throw unknownItem(sku);
    return itemOf(item);
  }

  async items(page: Page<string>): Promise<{ items: Item[]; next: string | null }> {
    const [rows, last] = await this.paged(page, (wider) => this.store.items(wider));
    return { items: rows.map(itemOf), next: last?.sku ?? null };
  }

  async ledger(sku: string, page: Page<number>): Promise<{ entries: ListedEntry[]; next: number | null }> {
    await this.item(sku);
    const [entries, last] = await this.paged(page, (wider) => this.store.entries(sku, wider));
    return { entries, next: last?.seq ?? null };
  }

  async order(id: string): Promise<Order> {
    const [order] = await this.ask(() => this.store.orders({ id, limit: 1 }));
    if (!order) throw unknownOrder();
    return order;
  }

  async orders(search: Search): Promise<{ orders: Order[]; next: string | null }> {
    const [orders, last] = await this.paged(search, (wider) => this.store.orders({ ...search, ...wider }));
    return { orders, next: last?.orderId ?? null };
  }

  async hold(id: string): Promise<Hold> {
    const [hold] = await this.ask(() => this.store.holds({ id, limit: 1 }));
    if (!hold) throw unknownHold();
    return hold;
  }

  async holds(search: Search): Promise<{ holds: Hold[]; next: string | null }> {
    const [holds, last] = await this.paged(search, (wider) => this.store.holds({ ...search, ...wider }));
    return { holds, next: last?.holdId ?? null };
  }

  /** Returns the page, and its last row if more follow. */
  private async paged<Cursor, Row>(
    { after, limit }: Page<Cursor>,
    list: (page: Page<Cursor>) => Promise<Row[]>,
  ): Promise<[rows: Row[], last: Row | undefined]> {
    const rows = await this.ask(() => list({ after, limit: limit + 1 }));
    return [rows.slice(0, limit), rows.length > limit ? rows[limit - 1] : undefined];
  }

  /** A read that timed out counts against the limit until the store is done with it. */
  private ask<T>(read: () => Promise<T>): Promise<T> {
    if (this.underWay >= MAX_UNDER_WAY) throw overloaded();
    this.underWay += 1;
    const reading = read().finally(() => (this.underWay -= 1));
    return withDeadline(this.timeoutMs, reading, timedOut);
  }
}
