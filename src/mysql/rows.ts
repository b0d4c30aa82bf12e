// Rows leave MySQL as JSON in the model's own shape, so that one UNION can return several kinds from one snapshot.

function isoTime(column: string): string {
  return `CONCAT(REPLACE(CAST(${column} AS CHAR), ' ', 'T'), 'Z')`;
}

export const NOW: string = `JSON_QUOTE(${isoTime("UTC_TIMESTAMP(3)")})`;

export const ITEM: string = `JSON_OBJECT('sku', sku, 'remaining', num, 'held', held, 'sold', sold,
  'version', version, 'booked', booked)`;

const ENTRY_FIELDS = `'sku', sku, 'seq', seq, 'type', type, 'delta', delta, 'balance', balance, 'quantity', quantity,
  'orderId', order_id, 'buyer', buyer, 'reference', reference, 'key', idempotency_key,
  'node', node, 'fence', fence, 'at', ${isoTime("at")}`;

export const ENTRY: string = `JSON_OBJECT(${ENTRY_FIELDS})`;

export const RECEIPT: string = `JSON_OBJECT(${ENTRY_FIELDS}, 'fingerprint', fingerprint, 'answer', JSON_EXTRACT(answer, '$'))`;

export function parse<Row>(json: unknown): Row {
  return JSON.parse(String(json));
}

export function parseRows<Row>(rows: unknown[][]): Row[] {
  return rows.map(([json]) => parse<Row>(json));
}
