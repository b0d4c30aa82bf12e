import type { Question, StockStore } from "../stock/store.js";
import type { Database } from "./database.js";
import { Lane } from "./lane.js";
import { listings, searchHolds, searchOrders } from "./lists.js";
import { readSnapshots, readWithDueHolds } from "./read.js";
import { parseRows } from "./rows.js";
import { sharedCommits } from "./shared-commits.js";

const MAX_QUESTIONS_PER_READ = 500;

export function mysqlStore({ query }: Database): StockStore {
  const lane = new Lane();
  const read = lane.share((questions: Question[]) => readSnapshots(query, questions), MAX_QUESTIONS_PER_READ);
  return {
    ...listings(query),
    async read(question) {
      const snapshot = await read(question);
      const isRound = question.keys.length > 0;
      return isRound && snapshot.moreDue.ofItem ? readWithDueHolds(query, question) : snapshot;
    },
    commit: sharedCommits(query, lane),
    orders: (search) => searchOrders(query, search),
    holds: (search) => searchHolds(query, search),
    async dueSkus(limit) {
      const sql = "SELECT JSON_QUOTE(sku) FROM lock_test WHERE next_due <= UTC_TIMESTAMP(3) ORDER BY next_due LIMIT ?";
      return parseRows(await query(sql, [limit]));
    },
  };
}
