import type { Hold, Order } from "../stock/model.js";
import { type HoldPart, holdOf } from "../stock/records.js";
import type { Listings, Search } from "../stock/store.js";
import type { Query } from "./pool.js";
import {
  ENTRY,
  HOLD_PART,
  ITEM,
  isoTime,
  MAKES_ORDER,
  ORDER_PART,
  type OrderPartRow,
  parseRows,
  toHolds,
  toOrders,
} from "./rows.js";

export function listings(query: Query): Listings {
  return {
    async items({ after = "", limit }) {
      return parseRows(await query(`SELECT ${ITEM} FROM lock_test WHERE sku > ? ORDER BY sku LIMIT ?`, [after, limit]));
    },
    async entries(sku, { after = 0, limit }) {
      const sql = `SELECT ${ENTRY} FROM stock_ledger FORCE INDEX (PRIMARY) WHERE sku = ? AND seq > ? ORDER BY seq LIMIT ?`;
      return parseRows(await query(sql, [sku, after, limit]));
    },
  };
}

// Ids begin with their time, so pages come oldest first. The indexes are in that order: a page reads only its own rows.

export async function searchOrders(query: Query, search: Search): Promise<Order[]> {
  const indexes = { buyer: "by_buyer_order", reference: "by_reference" };
  const [page, values] = pageOf(search, "order_id", indexes, MAKES_ORDER);
  const sql = `SELECT ${ORDER_PART} FROM (SELECT DISTINCT order_id AS id FROM stock_ledger ${page}) AS page
    STRAIGHT_JOIN stock_ledger AS sale FORCE INDEX (by_order) ON order_id = id WHERE ${MAKES_ORDER} AND via IS NULL`;
  const orders = toOrders(parseRows<OrderPartRow>(await query(sql, values)));
  return inOrderOfIds(orders).map(({ order }) => order);
}

export async function searchHolds(query: Query, search: Search): Promise<Hold[]> {
  // One row of each hold is the line that it was first placed with. That row stays if the line is removed.
  const isFirstRow = "via = '' AND placed_with IS NULL";
  const [page, values] = pageOf(search, "hold_id", { buyer: "by_buyer", reference: "by_reference" }, isFirstRow);
  const sql = `SELECT ${HOLD_PART}, ${isoTime("UTC_TIMESTAMP(3)")}
    FROM (SELECT hold_id AS id FROM stock_holds ${page}) AS page
    STRAIGHT_JOIN stock_holds ON hold_id = id WHERE via = '' AND status <> 'removed'`;
  const rows = await query(sql, values);
  return inOrderOfIds(toHolds(parseRows<HoldPart>(rows))).map((parts) => holdOf(parts, String(rows[0]?.[1])));
}

function inOrderOfIds<Row>(byId: Map<string, Row>): Row[] {
  return [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

/** Without FORCE INDEX, MySQL may walk the whole table in the order of the ids. */
function pageOf(
  search: Search,
  id: string,
  indexes: Record<"buyer" | "reference", string>,
  only: string,
): [sql: string, values: unknown[]] {
  const given = (["buyer", "reference"] as const).filter((column) => search[column] !== undefined);
  const conditions = [...given.map((column) => `${column} = ?`), `${id} > ?`, only];
  return [
    `FORCE INDEX (${given.map((column) => indexes[column])}) WHERE ${conditions.join(" AND ")} ORDER BY ${id} LIMIT ?`,
    [...given.map((column) => search[column]), search.after ?? "", search.limit],
  ];
}
