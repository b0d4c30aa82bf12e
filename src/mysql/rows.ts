import { EFFECTS, type Order, type OrderEntry, orderOf, withCancelled } from "../stock/model.js";

// Rows leave MySQL as JSON in the model's own shape, so that one UNION can return several kinds from one snapshot.

export function isoTime(column: string): string {
  return `CONCAT(REPLACE(CAST(${column} AS CHAR), ' ', 'T'), 'Z')`;
}

export const ITEM: string = `JSON_OBJECT('sku', sku, 'remaining', num, 'held', held, 'sold', sold,
  'rules', JSON_OBJECT('limitPerBuyer', limit_per_buyer, 'opensAt', ${isoTime("opens_at")}, 'closesAt', ${isoTime("closes_at")}),
  'version', version, 'booked', booked)`;

export const HOLD: string = `JSON_OBJECT('holdId', hold_id, 'status', status, 'sku', sku, 'quantity', quantity,
  'buyer', buyer, 'reference', reference, 'orderId', order_id,
  'createdAt', ${isoTime("created_at")}, 'expiresAt', ${isoTime("expires_at")})`;

const ENTRY_FIELDS = `'sku', sku, 'seq', seq, 'type', type, 'delta', delta, 'balance', balance, 'quantity', quantity,
  'orderId', order_id, 'holdId', hold_id, 'buyer', buyer, 'reference', reference, 'key', idempotency_key,
  'node', node, 'fence', fence, 'at', ${isoTime("at")}`;

export const ENTRY: string = `JSON_OBJECT(${ENTRY_FIELDS}, 'rules', JSON_EXTRACT(answer, '$.rules'))`;

export const RECEIPT: string = `JSON_OBJECT(${ENTRY_FIELDS}, 'fingerprint', fingerprint, 'answer', JSON_EXTRACT(answer, '$'))`;

/** An order is the entry that made it, selected as `sale`, and the sum of its refunds. */
export const MAKES_ORDER = "type IN ('sale', 'confirm')";
export const ORDER: string = `JSON_OBJECT(${ENTRY_FIELDS}, 'cancelled',
  (SELECT COALESCE(SUM(r.quantity), 0) FROM stock_ledger AS r FORCE INDEX (by_order)
   WHERE r.order_id = sale.order_id AND r.type = 'refund'))`;

/** What an entry adds to its buyer's total. */
export const CLAIM: string = `quantity * CASE type ${Object.entries(EFFECTS)
  .map(([type, { held, sold }]) => `WHEN '${type}' THEN ${held + sold}`)
  .join(" ")} END`;

export function parse<Row>(json: unknown): Row {
  return JSON.parse(String(json));
}

export function parseRows<Row>(rows: unknown[][]): Row[] {
  return rows.map(([json]) => parse<Row>(json));
}

export type OrderRow = OrderEntry & { cancelled: number };

export function toOrder(row: OrderRow): Order {
  return withCancelled(orderOf(row), row.cancelled);
}
