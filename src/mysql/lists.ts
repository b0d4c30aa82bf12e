import type { Hold, Order } from "../stock/model.js";
import type { Listings, Search } from "../stock/store.js";
import type { Query } from "./pool.js";
import { ENTRY, HOLD, ITEM, MAKES_ORDER, ORDER, type OrderRow, parseRows, toOrder } from "./rows.js";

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
  const [page, values] = pageOf(
    search,
    "order_id",
    { buyer: "by_buyer_order", reference: "by_reference" },
    MAKES_ORDER,
  );
  const sql = `SELECT ${ORDER} FROM (SELECT * FROM stock_ledger ${page}) AS sale ORDER BY order_id`;
  return parseRows<OrderRow>(await query(sql, values)).map(toOrder);
}

export async function searchHolds(query: Query, search: Search): Promise<Hold[]> {
  const [page, values] = pageOf(search, "hold_id", { buyer: "by_buyer", reference: "by_reference" });
  return parseRows(await query(`SELECT ${HOLD} FROM stock_holds ${page}`, values));
}

/** Without FORCE INDEX, MySQL may walk the whole table in the order of the ids. */
function pageOf(
  search: Search,
  id: string,
  indexes: Record<"buyer" | "reference", string>,
  only = "TRUE",
): [sql: string, values: unknown[]] {
  const given = (["buyer", "reference"] as const).filter((column) => search[column] !== undefined);
  const conditions = [...given.map((column) => `${column} = ?`), `${id} > ?`, only];
  return [
    `FORCE INDEX (${given.map((column) => indexes[column])}) WHERE ${conditions.join(" AND ")} ORDER BY ${id} LIMIT ?`,
    [...given.map((column) => search[column]), search.after ?? "", search.limit],
  ];
}
