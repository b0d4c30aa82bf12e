import type { Draft } from "../draft.js";
import type { Line } from "../model.js";

/**
 * Has the write check these items' versions, though it may give them no entry.
 * A hold or an order has no version of its own: whatever changes it leaves an entry on one of its items.
 */
export function relyOn(draft: Draft, lines: readonly Line[]): void {
  for (const { sku } of lines) draft.item(sku);
}
