import type { FrozenStore, Listings, Question, StockStore } from "../stock/store.js";
import { commitWrite } from "./commit.js";
import type { Database, Query } from "./database.js";
import { readSnapshots } from "./read.js";
import { ENTRY, ITEM, parseRows } from "./rows.js";
import { share } from "./share.js";

export function mysqlStore({ query }: Database): StockStore {
  return {
    ...listings(query),
    read: share((questions: Question[]) => readSnapshots(query, questions), { concurrency: 2, batchSize: 500 }),
    commit: (write) => commitWrite(query, write),
    async orderEntries(orderId) {
      return parseRows(await query(`SELECT ${ENTRY} FROM stock_ledger WHERE order_id = ? ORDER BY seq`, [orderId]));
    },
  };
}

/** Gives `work` the store as it is now, whatever sells meanwhile. It locks no row. */
export function withFrozenStore<T>(database: Database, work: (store: FrozenStore) => Promise<T>): Promise<T> {
  return database.session(async (query) => {
    await query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    await query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    const result = await work({
      ...listings(query),
      async orphanedSkus(limit) {
        const sql = `SELECT JSON_QUOTE(sku) FROM (SELECT DISTINCT sku FROM stock_ledger) AS l
                     WHERE sku NOT IN (SELECT sku FROM lock_test) LIMIT ?`;
        return parseRows(await query(sql, [limit]));
      },
    });
    await query("COMMIT");
    return result;
  });
}

function listings(query: Query): Listings {
  return {
    async items({ after = "", limit }) {
      return parseRows(await query(`SELECT ${ITEM} FROM lock_test WHERE sku > ? ORDER BY sku LIMIT ?`, [after, limit]));
    },
    async entries(sku, { after = 0, limit }) {
      const sql = `SELECT ${ENTRY} FROM stock_ledger WHERE sku = ? AND seq > ? ORDER BY seq LIMIT ?`;
      return parseRows(await query(sql, [sku, after, limit]));
    },
  };
}
