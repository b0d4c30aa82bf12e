import type { Item } from "../../../client/index.js";
import { shop } from "../api.js";
import { serviceNow } from "../session.js";
import type { Status } from "../ui/screen.js";

const MAX_SKUS_PER_REQUEST = 100;

/** Items by SKU. */
export type Catalogue = ReadonlyMap<string, Item>;

/** Reads the items with these SKUs. Archived and unknown ones are left out. */
export async function readItems(skus: readonly string[], signal: AbortSignal): Promise<Catalogue> {
  const found = new Map<string, Item>();
  let batch: string[] = [];
  for (const [index, sku] of skus.entries()) {
    batch.push(sku);
    const isFull = batch.length === MAX_SKUS_PER_REQUEST || encodeURIComponent(batch.join("&sku=")).length > 6000;
    if (!isFull && index < skus.length - 1) continue;
    for (const item of (await shop.value.itemPage({ sku: batch, signal })).items) found.set(item.sku, item);
    batch = [];
  }
  return found;
}

/** These items and all that they use, directly or not. */
export async function withUsedItems(items: readonly Item[], signal: AbortSignal): Promise<Catalogue> {
  const known = new Map(items.map((item) => [item.sku, item]));
  for (let level = items; level.length > 0; ) {
    const used = new Set(level.flatMap(({ uses }) => uses.map(({ sku }) => sku)));
    level = [
      ...(
        await readItems(
          [...used].filter((sku) => !known.has(sku)),
          signal,
        )
      ).values(),
    ];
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
