import type { Hold, Order } from "../stock/model.js";
import type { Listings, Search } from "../stock/store.js";
import type { Query } from "./database.js";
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

export async function searchOrders(query: Query, search: Search): Promise<Order[]> {
  const [page, values] = pageOf(search, {
    table: "stock_ledger",
    id: "order_id",
    idIndex: "by_order",
    only: MAKES_ORDER,
  });
  return parseRows<OrderRow>(await query(`SELECT ${ORDER} FROM (${page}) AS sale ORDER BY order_id`, values)).map(
    toOrder,
  );
}

export async function searchHolds(query: Query, search: Search): Promise<Hold[]> {
  const [page, values] = pageOf(search, { table: "stock_holds", id: "hold_id", idIndex: "PRIMARY", only: "TRUE" });
  return parseRows(await query(`SELECT ${HOLD} FROM (${page}) AS hold ORDER BY hold_id`, values));
}

/** Ids begin with their time, so pages come oldest first. Unforced, MySQL may walk the whole table in that order. */
function pageOf(
  search: Search,
  { table, id, idIndex, only }: Record<"table" | "id" | "idIndex" | "only", string>,
): [sql: string, values: unknown[]] {
  const given = Object.entries({ [id]: search.id, reference: search.reference, buyer: search.buyer }).filter(
    ([, value]) => value !== undefined,
  );
  const index = search.id === undefined ? `by_${given[0]?.[0]}` : idIndex;
  const conditions = [...given.map(([column]) => `${column} = ?`), `${id} > ?`, only];
  return [
    `SELECT * FROM ${table} FORCE INDEX (${index}) WHERE ${conditions.join(" AND ")} ORDER BY ${id} LIMIT ?`,
    [...given.map(([, value]) => value), search.after ?? "", search.limit],
  ];
}
