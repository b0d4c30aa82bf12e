import type { Item } from "../../../client/index.js";
import { shop } from "../api.js";
import { serviceNow } from "../session.js";
import type { Status } from "../ui/screen.js";

const MAX_SKUS_PER_REQUEST = 100;
/** With one more SKU, the request's first line still fits into nginx's 8 kB. */
const LONG_QUERY = 6000;

/** Items by SKU. */
export type Catalogue = ReadonlyMap<string, Item>;

/** Reads the items with these SKUs, archived or not. Unknown ones are left out. */
export async function readItems(skus: readonly string[], signal: AbortSignal): Promise<Catalogue> {
  const found = new Map<string, Item>();
  for (const archived of [false, true]) {
    for (const batch of batchesOf(skus.filter((sku) => !found.has(sku)))) {
      const { items } = await shop.value.itemPage({ sku: batch, archived, signal });
      for (const item of items) found.set(item.sku, item);
    }
  }
  return found;
}

function* batchesOf(skus: readonly string[]): Generator<string[]> {
  let batch: string[] = [];
  for (const sku of skus) {
    batch.push(sku);
    if (batch.length < MAX_SKUS_PER_REQUEST && encodeURIComponent(batch.join("&sku=")).length < LONG_QUERY) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

/** These items and all that they use, directly or not. */
export async function withUsedItems(items: readonly Item[], signal: AbortSignal): Promise<Catalogue> {
  const known = new Map(items.map((item) => [item.sku, item]));
  for (let level = items; level.length > 0; ) {
    const used = new Set(level.flatMap(({ uses }) => uses.map(({ sku }) => sku)));
    const missing = [...used].filter((sku) => !known.has(sku));
    level = [...(await readItems(missing, signal)).values()];
    for (const item of level) known.set(item.sku, item);
  }
  return known;
}

/** Whether an item can be bought now. The sale windows of the items that it uses count too. */
export function saleState(item: Item, catalogue: Catalogue): Status {
  const now = new Date(serviceNow()).toISOString();
  const all = new Set([item]);
  for (const { uses } of all) for (const { sku } of uses) all.add(catalogue.get(sku) ?? item);
  const rules = [...all].map((each) => each.rules);

  if (item.archived) return { text: "Archived", tone: "plain" };
  if (rules.some(({ closesAt }) => closesAt !== null && closesAt <= now)) return { text: "Closed", tone: "bad" };
  if (rules.some(({ opensAt }) => opensAt !== null && opensAt > now)) return { text: "Not yet open", tone: "plain" };
  return item.available === 0 ? { text: "Sold out", tone: "warn" } : { text: "Open", tone: "good" };
}
