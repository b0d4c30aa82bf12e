import type { Line } from "./model.js";

export function bySku(a: { sku: string }, b: { sku: string }): number {
  return a.sku < b.sku ? -1 : a.sku > b.sku ? 1 : 0;
}

/** Adds up the lines that have one SKU, and sorts them. */
export function summed(lines: readonly Line[]): Line[] {
  const totals = new Map<string, number>();
  for (const { sku, quantity } of lines) totals.set(sku, (totals.get(sku) ?? 0) + quantity);
  return Array.from(totals, ([sku, quantity]) => ({ sku, quantity })).sort(bySku);
}

export function totalOf(lines: readonly Line[]): number {
  return lines.reduce((sum, { quantity }) => sum + quantity, 0);
}

export function skusOf(lines: readonly { sku: string }[]): string[] {
  return lines.map(({ sku }) => sku);
}

/** An order's or a hold's `sku`. */
export function onlySku(lines: readonly Line[]): string | null {
  return lines.length === 1 ? (lines[0] as Line).sku : null;
}
