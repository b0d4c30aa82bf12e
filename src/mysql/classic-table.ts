import type { Connection, RowDataPacket } from "mysql2/promise";
import { MAX_STOCK } from "../stock/model.js";

/** Why an existing `lock_test` cannot become the item `default`, if there is a reason. */
export async function adoptionObstacle(connection: Connection): Promise<string | undefined> {
  const [columns] = await connection.query<RowDataPacket[]>(
    `SELECT LOWER(column_name) AS name FROM information_schema.columns
     WHERE table_schema = DATABASE() AND table_name = 'lock_test' ORDER BY ordinal_position`,
  );
  const names = columns.map((column) => column.name).join(", ");
  const alreadyAdopted = names.startsWith("sku, num, held, sold, version, booked");
  if (names === "" || alreadyAdopted) return undefined;
  if (names !== "num") return `it has the columns ${names}, not just num. Rename it, or use another database`;

  const [rows] = await connection.query<RowDataPacket[]>("SELECT num FROM lock_test LIMIT 2");
  if (rows.length > 1) return "it has several rows, and only one can be the stock. Delete the others";
  const stock = Number(rows[0]?.num ?? 0);
  if (stock < 0) return `its num is negative (${stock}). Set it to the true stock`;
  if (!Number.isInteger(stock) || stock > MAX_STOCK)
    return `its num is not a whole number up to ${MAX_STOCK}. Correct it`;
  return undefined;
}
