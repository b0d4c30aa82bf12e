import { type Hold, type Item, itemOf, type ListedEntry, type Order } from "./model.js";
import { questionFor } from "./question.js";
import { unknownHold, unknownItem, unknownOrder } from "./refusal.js";
import type { Page, Search, StockStore } from "./store.js";

/** Reads. They take no lock, and throw a `Refusal` for what does not exist. */
export class Lookups {
  constructor(private readonly store: StockStore) {}

  async item(sku: string): Promise<Item> {
    const { item } = await this.store.read(questionFor(sku));
    if (!item) throw unknownItem(sku);
    return itemOf(item);
  }

  async items(page: Page<string>): Promise<{ items: Item[]; next: string | null }> {
    const [rows, last] = await paged(page, (wider) => this.store.items(wider));
    return { items: rows.map(itemOf), next: last?.sku ?? null };
  }

  async ledger(sku: string, page: Page<number>): Promise<{ entries: ListedEntry[]; next: number | null }> {
    await this.item(sku);
    const [entries, last] = await paged(page, (wider) => this.store.entries(sku, wider));
    return { entries, next: last?.seq ?? null };
  }

  async order(id: string): Promise<Order> {
    const [order] = await this.store.orders({ id, limit: 1 });
    if (!order) throw unknownOrder();
    return order;
  }

  async orders(search: Search): Promise<{ orders: Order[]; next: string | null }> {
    const [orders, last] = await paged(search, (wider) => this.store.orders({ ...search, ...wider }));
    return { orders, next: last?.orderId ?? null };
  }

  async hold(id: string): Promise<Hold> {
    const [hold] = await this.store.holds({ id, limit: 1 });
    if (!hold) throw unknownHold();
    return hold;
  }

  async holds(search: Search): Promise<{ holds: Hold[]; next: string | null }> {
    const [holds, last] = await paged(search, (wider) => this.store.holds({ ...search, ...wider }));
    return { holds, next: last?.holdId ?? null };
  }
}

/** Returns the page, and its last row if more follow. */
async function paged<Cursor, Row>(
  page: Page<Cursor>,
  list: (page: Page<Cursor>) => Promise<Row[]>,
): Promise<[rows: Row[], last: Row | undefined]> {
  const rows = await list({ after: page.after, limit: page.limit + 1 });
  return [rows.slice(0, page.limit), rows.length > page.limit ? rows[page.limit - 1] : undefined];
}
