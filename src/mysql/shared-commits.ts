import { type StockStore, StoreError, type Write, type WriteResult } from "../stock/store.js";
import { commitWrites } from "./commit.js";
import type { Query } from "./database.js";
import type { Lane } from "./lane.js";

/** A longer write is worth a commit of its own, and many of them would make too large a statement. */
const MAX_ENTRIES_TO_SHARE = 20;
const MAX_WRITES_PER_COMMIT = 200;

/** Lets the writes of different items share a commit. If that is rolled back, each tries alone for its own result. */
export function sharedCommits(query: Query, lane: Lane): StockStore["commit"] {
  async function commitAll(writes: Write[]): Promise<(WriteResult | undefined)[]> {
    if (writes.length === 1) return [await commitWrites(query, writes)];
    const result = await commitWrites(query, writes).catch((error: unknown) => {
      if (!(error instanceof StoreError) || error.mayHaveRun) throw error;
    });
    return writes.map(() => (result === "committed" ? result : undefined));
  }
  const together = lane.share(commitAll, MAX_WRITES_PER_COMMIT);

  return async (write, { alone }) => {
    // Making a new item's row can wait on a locked gap, and the others would wait with it.
    const mayShare = !alone && write.before && write.entries.length <= MAX_ENTRIES_TO_SHARE;
    return (mayShare && (await together(write))) || commitWrites(query, [write]);
  };
}
