import type { Hold, ItemRow, Receipt } from "../stock/model.js";
import type { Question, Snapshot } from "../stock/store.js";
import type { Query } from "./database.js";
import { CLAIM, HOLD, ITEM, isoTime, MAKES_ORDER, ORDER, type OrderRow, parse, RECEIPT, toOrder } from "./rows.js";

/** So that holds which lapse together lengthen each round only a little. */
const MAX_DUE_PER_ROUND = 500;

const IS_DUE = "status = 'held' AND expires_at <= UTC_TIMESTAMP(3)";

/** One SELECT of a UNION. Each row is a kind and some JSON. */
type Part = [sql: string, ...values: unknown[]];

/** Answers the questions of many rounds with one statement, which is one snapshot. It leaves out due holds. */
export function readSnapshots(query: Query, questions: Question[]): Promise<Snapshot[]> {
  return read(query, questions, []);
}

/** Answers one question afresh, this time with due holds. */
export async function readWithDueHolds(query: Query, question: Question): Promise<Snapshot> {
  const [snapshot] = await read(query, [question], dueParts(question));
  return snapshot as Snapshot;
}

/** Only what was asked for, so a plain sale reads its row and its keys and nothing else. */
function namedParts(questions: Question[]): Part[] {
  const skus = questions.map((question) => question.sku);
  const keys = questions.flatMap((question) => question.keys);
  const holdIds = questions.flatMap((question) => question.holdIds);
  const orderIds = questions.flatMap((question) => question.orderIds);
  const buyers = questions.flatMap(({ sku, buyers, setsLimit }) => [...buyers].map((one) => [sku, one, +setsLimit]));

  const parts: Part[] = [
    [`SELECT 'now', JSON_QUOTE(${isoTime("UTC_TIMESTAMP(3)")})`],
    [
      `SELECT IF(next_due <= UTC_TIMESTAMP(3), 'item with due holds', 'item'), ${ITEM} FROM lock_test WHERE sku IN (?)`,
      skus,
    ],
  ];
  if (keys.length > 0)
    parts.push([`SELECT 'receipt', ${RECEIPT} FROM stock_ledger WHERE idempotency_key IN (?)`, keys]);
  if (orderIds.length > 0) {
    parts.push([
      `SELECT 'order', ${ORDER} FROM stock_ledger AS sale WHERE order_id IN (?) AND ${MAKES_ORDER}`,
      orderIds,
    ]);
  }
  if (holdIds.length > 0) {
    parts.push([`SELECT 'hold', ${HOLD} FROM stock_holds WHERE hold_id IN (?)`, holdIds], [ORDERS_OF_HOLDS, holdIds]);
  }
  if (buyers.length > 0) parts.push([CLAIMS, JSON.stringify(buyers)]);
  return parts;
}

const ORDERS_OF_HOLDS = `SELECT 'order', ${ORDER}
  FROM (SELECT order_id AS id FROM stock_holds WHERE hold_id IN (?)) AS named
  STRAIGHT_JOIN stock_ledger AS sale FORCE INDEX (by_order) ON order_id = id WHERE ${MAKES_ORDER}`;

const CLAIMS = `SELECT 'claim', JSON_ARRAY(q.sku, q.buyer,
    (SELECT COALESCE(SUM(${CLAIM}), 0) FROM stock_ledger AS l FORCE INDEX (by_buyer) WHERE l.buyer = q.buyer AND l.sku = q.sku))
  FROM JSON_TABLE(?, '$[*]' COLUMNS (
    sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$[0]',
    buyer VARCHAR(128) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$[1]',
    sets_limit INT PATH '$[2]'
  )) AS q STRAIGHT_JOIN lock_test AS t ON t.sku = q.sku
  WHERE t.limit_per_buyer IS NOT NULL OR q.sets_limit`;

/** The oldest due holds, and those of the round's buyers, whose limit must not wait for the rest. */
function dueParts({ sku, buyers }: Question): Part[] {
  const oldest = `(SELECT 'due', ${HOLD} FROM stock_holds FORCE INDEX (by_due)
    WHERE sku = ? AND ${IS_DUE} ORDER BY expires_at LIMIT ${MAX_DUE_PER_ROUND})`;
  const ofBuyers = `(SELECT 'due of a buyer', ${HOLD} FROM stock_holds FORCE INDEX (by_buyer)
    WHERE buyer IN (?) AND sku = ? AND ${IS_DUE} LIMIT ${MAX_DUE_PER_ROUND})`;
  const parts: Part[] = [[oldest, sku]];
  if (buyers.size > 0) parts.push([ofBuyers, [...buyers], sku]);
  return parts;
}

async function read(query: Query, questions: Question[], partsForDue: Part[]): Promise<Snapshot[]> {
  const parts = [...namedParts(questions), ...partsForDue];
  const values = parts.flatMap(([, ...values]) => values);
  const rows = await query(parts.map(([sql]) => sql).join(" UNION ALL "), values);
  const all = <Row>(kind: string) => rows.filter((row) => row[0] === kind).map((row) => parse<Row>(row[1]));

  const [now = ""] = all<string>("now");
  const itemsWithDue = keyedBy(all<ItemRow>("item with due holds"), "sku");
  const items = keyedBy(all<ItemRow>("item"), "sku");
  const receipts = keyedBy(all<Receipt>("receipt"), "key");
  const orders = keyedBy(all<OrderRow>("order").map(toOrder), "orderId");
  const claims = all<[sku: string, buyer: string, units: number]>("claim");
  const [due, dueOfBuyers] = [all<Hold>("due"), all<Hold>("due of a buyer")];
  const holds = [...due, ...dueOfBuyers, ...all<Hold>("hold")];

  return questions.map(({ sku }) => ({
    sku,
    now,
    item: items.get(sku) ?? itemsWithDue.get(sku),
    receipts,
    orders,
    holds: keyedBy(
      holds.filter((hold) => hold.sku === sku),
      "holdId",
    ),
    claims: new Map(claims.filter((claim) => claim[0] === sku).map(([, buyer, units]) => [buyer, units])),
    moreDue: {
      ofItem: partsForDue.length > 0 ? due.length === MAX_DUE_PER_ROUND : itemsWithDue.has(sku),
      ofBuyers: dueOfBuyers.length === MAX_DUE_PER_ROUND,
    },
  }));
}

function keyedBy<Row>(rows: Row[], field: keyof Row): Map<string, Row> {
  return new Map(rows.map((row) => [String(row[field]), row]));
}
