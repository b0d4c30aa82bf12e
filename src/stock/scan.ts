import type { ItemRow, ListedEntry } from "./model.js";
import type { Listings, Page } from "./store.js";

const PAGE_SIZE = 1000;

export function scanItems(store: Listings): AsyncGenerator<ItemRow> {
  return scan(
    (page: Page<string>) => store.items(page),
    (item) => item.sku,
  );
}

export function scanLedger(store: Listings, sku: string): AsyncGenerator<ListedEntry> {
  return scan(
    (page: Page<number>) => store.entries(sku, page),
    (entry) => entry.seq,
  );
}

/** Walks a list of any length with one page in memory. */
async function* scan<Cursor, Row>(
  list: (page: Page<Cursor>) => Promise<Row[]>,
  cursorOf: (row: Row) => Cursor,
): AsyncGenerator<Row> {
  let after: Cursor | undefined;
  do {
    const rows = await list({ after, limit: PAGE_SIZE });
    yield* rows;
    const last = rows[PAGE_SIZE - 1];
    after = last && cursorOf(last);
  } while (after !== undefined);
}
