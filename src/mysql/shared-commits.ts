import { type RoundStore, StoreError, type Write } from "../stock/store.js";
import type { Batcher } from "./batcher.js";
import { commitWrite } from "./commit.js";
import type { ConnectionPool } from "./pool.js";

/** A longer write is worth a commit of its own, and many of them would make too large a statement. */
const MAX_ENTRIES_TO_SHARE = 20;
const MAX_WRITES_PER_COMMIT = 200;

/** Lets the writes of different rounds share a commit. If that is rolled back, each tries alone for its own result. */
export function sharedCommits(pool: ConnectionPool, batcher: Batcher): RoundStore["commit"] {
  const commitTogether = batcher.batched(async (writes: Write[]) => {
    try {
      const result = await commitWrite(pool, merged(writes));
      return result === "committed" || writes.length === 1 ? result : "try alone";
    } catch (error) {
      const wasRolledBack = error instanceof StoreError && !error.mayHaveRun;
      if (wasRolledBack && writes.length > 1) return "try alone";
      throw error;
    }
  }, MAX_WRITES_PER_COMMIT);

  // Two writes of one item would both pass the version check in one commit. It happens when a node goes without a lock.
  const sharing = new Set<string>();

  return async (write, { alone }) => {
    const skus = write.items.map(({ after }) => after.sku);
    // A new item can wait on a locked gap, and new `uses` on the catalogue's row. The others would wait too.
    const mayWait = write.catalogueVersion !== undefined || write.items.some(({ before }) => !before);
    if (alone || mayWait || write.entries.length > MAX_ENTRIES_TO_SHARE || skus.some((sku) => sharing.has(sku))) {
      return commitWrite(pool, write);
    }
    for (const sku of skus) sharing.add(sku);
    try {
      const result = await commitTogether(write);
      return result === "try alone" ? await commitWrite(pool, write) : result;
    } finally {
      for (const sku of skus) sharing.delete(sku);
    }
  };
}

function merged(writes: Write[]): Write {
  return {
    items: writes.flatMap((write) => write.items),
    entries: writes.flatMap((write) => write.entries),
    events: writes.flatMap((write) => write.events),
    expiredHolds: writes.flatMap((write) => write.expiredHolds),
    holdParts: writes.flatMap((write) => write.holdParts),
  };
}
