import type { ItemRow, Receipt } from "../stock/model.js";
import type { Question, Snapshot } from "../stock/store.js";
import type { Query } from "./database.js";
import { ITEM, NOW, parse, RECEIPT } from "./rows.js";

/** Answers the questions of many rounds with one statement, which is one snapshot. */
export async function readSnapshots(query: Query, questions: Question[]): Promise<Snapshot[]> {
  const skus = questions.map((question) => question.sku);
  const keys = questions.flatMap((question) => question.keys);
  const rows = await query(
    `SELECT 'item', ${ITEM} FROM lock_test WHERE sku IN (?)
     UNION ALL SELECT 'receipt', ${RECEIPT} FROM stock_ledger WHERE idempotency_key IN (?)
     UNION ALL SELECT 'now', ${NOW}`,
    [skus, keys.length > 0 ? keys : null],
  );

  const all = <Row>(kind: string) => rows.filter((row) => row[0] === kind).map((row) => parse<Row>(row[1]));
  const items = new Map(all<ItemRow>("item").map((item) => [item.sku, item]));
  const receipts = new Map(all<Receipt>("receipt").map((receipt) => [receipt.key ?? "", receipt]));
  const [now = ""] = all<string>("now");
  return skus.map((sku) => ({ sku, item: items.get(sku), receipts, now }));
}
