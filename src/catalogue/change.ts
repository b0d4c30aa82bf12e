import { isDeepStrictEqual } from "node:util";
import type { ImportRow } from "../stock/inputs.js";
import type { ItemRow } from "../stock/records.js";
import type { Count } from "./counts.js";
import type { FileItem } from "./row-reader.js";

const SETTINGS = ["name", "rules", "uses"] as const;

/** What a row does to its item. */
export interface Change {
  /** Units for sale, or in the mode `on-hand` units on the shelf. Null for a new item. */
  before: Count | null;
  after: Count;
  /** What else changes. `archived`: the item comes back from the archive. */
  also: ((typeof SETTINGS)[number] | "archived")[];
}

export function changeOf(item: FileItem, now: ItemRow | undefined, mode: ImportRow["mode"]): Change {
  const { count } = item;
  if (!now) return { before: null, after: count, also: [] };
  const units = now.remaining + (mode === "on-hand" ? now.held : 0);
  const settings = SETTINGS.filter((name) => item[name] !== undefined && !isDeepStrictEqual(item[name], now[name]));
  return {
    before: now.unlimited ? "unlimited" : units,
    after: mode === "add" && count !== "unlimited" ? units + count : count,
    also: now.archived ? ["archived", ...settings] : settings,
  };
}
