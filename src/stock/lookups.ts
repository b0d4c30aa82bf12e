import { type Entry, type Item, itemOf, type Order, orderOf } from "./model.js";
import { Refusal, unknownItem } from "./refusal.js";
import type { Page, StockStore } from "./store.js";

/** Reads. They take no lock, and throw a `Refusal` for what does not exist. */
export class Lookups {
  constructor(private readonly store: StockStore) {}

  async item(sku: string): Promise<Item> {
    const { item } = await this.store.read({ sku, keys: [] });
    if (!item) throw unknownItem(sku);
    return itemOf(item);
  }

  async items(page: Page<string>): Promise<{ items: Item[]; next: string | null }> {
    const [rows, last] = await paged(page, (wider) => this.store.items(wider));
    return { items: rows.map(itemOf), next: last?.sku ?? null };
  }

  async ledger(sku: string, page: Page<number>): Promise<{ entries: Entry[]; next: number | null }> {
    await this.item(sku);
    const [entries, last] = await paged(page, (wider) => this.store.entries(sku, wider));
    return { entries, next: last?.seq ?? null };
  }

  async order(orderId: string): Promise<Order> {
    const [sale] = await this.store.orderEntries(orderId);
    if (!sale) throw new Refusal("unknown_order", "There is no such order. Use the orderId of a purchase's answer.");
    return orderOf(sale);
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
