import type { Connection, RowDataPacket } from "mysql2/promise";
import { MAX_STOCK } from "../stock/model.js";

/** Why the first migration must leave this database alone, if there is a reason. */
export async function adoptionObstacle(connection: Connection): Promise<string | undefined> {
  for (const [table, ours] of Object.entries({ stock_ledger: "sku, seq, type, delta", stock_holds: "hold_id, sku" })) {
    const columns = await columnsOf(connection, table);
    if (columns && !columns.startsWith(ours)) return `it has a ${table} table of its own. Use another database`;
  }

  const columns = await columnsOf(connection, "lock_test");
  const alreadyAdopted = columns.startsWith("sku, num, held, sold, version, booked");
  if (columns === "" || alreadyAdopted) return undefined;
  if (columns !== "num")
    return `lock_test has the columns ${columns}, not just num. Rename it, or use another database`;

  const [rows] = await connection.query<RowDataPacket[]>("SELECT num FROM lock_test LIMIT 2");
  if (rows.length > 1) return "lock_test has several rows, and only one can be the stock. Delete the others";
  const stock = Number(rows[0]?.num ?? 0);
  if (stock < 0) return `lock_test.num is negative (${stock}). Set it to the true stock`;
  if (!Number.isInteger(stock) || stock > MAX_STOCK) return `lock_test.num is not a whole number up to ${MAX_STOCK}`;
  return undefined;
}

async function columnsOf(connection: Connection, table: string): Promise<string> {
  const [columns] = await connection.query<RowDataPacket[]>(
    `SELECT LOWER(column_name) AS name FROM information_schema.columns
     WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position`,
    [table],
  );
  return columns.map((column) => column.name).join(", ");
}
