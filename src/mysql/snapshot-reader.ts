import type { SnapshotReader } from "../stock/audit/snapshot-reader.js";
import { crossCheck, overLimit } from "./cross-checks.js";
import type { Database } from "./database.js";
import { listings } from "./lists.js";

/** Gives `work` the store as it is now, whatever sells meanwhile. It locks no row. */
export function withSnapshotReader<T>(database: Database, work: (store: SnapshotReader) => Promise<T>): Promise<T> {
  return database.snapshots.session(async (query) => {
    await query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    await query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    const result = await work({
      ...listings(query),
      crossCheck: (limit) => crossCheck(query, limit),
      overLimit: (period, limit) => overLimit(query, period, limit),
    });
    await query("COMMIT");
    return result;
  });
}

export async function countEntries({ query }: Database): Promise<number> {
  const [[count] = []] = await query("SELECT SUM(version) FROM lock_test");
  return Number(count);
}
