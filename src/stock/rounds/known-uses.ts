import type { Line } from "../model.js";
import type { ItemRow } from "../records.js";
import type { UsesOf } from "../uses.js";

const MAX_REMEMBERED_ITEMS = 100_000;

/** What this node's rounds last saw of `uses`. It only chooses a command's queue, so it may be out of date. */
export class KnownUses {
  private readonly bySku = new Map<string, readonly Line[]>();

  readonly usesOf: UsesOf = (sku) => this.bySku.get(sku) ?? [];

  learn(item: ItemRow | undefined): void {
    if (!item) return;
    if (this.bySku.size >= MAX_REMEMBERED_ITEMS) this.bySku.clear();
    if (item.uses.length > 0) this.bySku.set(item.sku, item.uses);
    else this.bySku.delete(item.sku);
  }
}
