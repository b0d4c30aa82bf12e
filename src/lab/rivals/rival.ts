import type { Pool, RowDataPacket } from "mysql2/promise";
import type { RedisClient } from "../../node/redis.js";

export interface Servers {
  mysql: Pool;
  redis: RedisClient;
  lockTtlMs: number;
}

/** A way to sell stock. None has a ledger or idempotency keys, which spares them work that the product does. */
export interface Rival {
  sell(sku: string, quantity: number): Promise<"sold" | "sold_out" | "unknown_item">;
  /** Called after the stock was set in MySQL. */
  restocked?(sku: string): Promise<unknown>;
}

export async function readStock(mysql: Pool, sku: string): Promise<number | undefined> {
  const [[row]] = await mysql.execute<RowDataPacket[]>("SELECT num FROM lock_test WHERE sku = ?", [sku]);
  return row?.num;
}
