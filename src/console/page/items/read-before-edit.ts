import type { Item } from "../../../client/index.js";
import { shop } from "../api.js";
import { ConflictError } from "../errors.js";
import { itemLabel } from "../format.js";

/** The item as it is now. The screen may be seconds old, and a `PUT` would bring back an item that was just archived. */
export async function readBeforeEdit(sku: string): Promise<Item> {
  const item = await shop.value.getItem(sku);
  if (item.archived) throw new ConflictError(`Someone has just archived ${itemLabel(item)}. Nothing was changed.`);
  return item;
}
