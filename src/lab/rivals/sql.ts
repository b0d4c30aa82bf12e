import type { ResultSetHeader } from "mysql2/promise";
import { type Rival, readStock, type Servers } from "./rival.js";
import { sellInTransaction, TAKE } from "./transaction.js";

/** One conditional UPDATE. It never oversells and needs no Redis; buyers of one item wait for each other's commit. */
export function sql({ mysql }: Servers): Rival {
  return {
    async sell(sku, quantity) {
      const [{ affectedRows }] = await mysql.execute<ResultSetHeader>(TAKE, [quantity, sku, quantity]);
      if (affectedRows > 0) return "sold";
      return (await readStock(mysql, sku)) === undefined ? "unknown_item" : "sold_out";
    },
    sellBasket: (lines) => sellInTransaction(mysql, lines),
  };
}
