import type { Receipt } from "../stock/model.js";
import { StoreError, type Write, type WriteResult } from "../stock/store.js";
import type { Query } from "./database.js";

/** One round trip: the transaction, version check included, is in sql/003_commit.sql. */
export async function commitWrite(query: Query, { before, after, entries }: Write): Promise<WriteResult> {
  const [[outcome, detail] = []] = await query("CALL stocklock_commit_v1(?, ?, ?, ?, ?, ?, ?)", [
    after.sku,
    before?.version ?? null,
    before?.remaining ?? null,
    after.version,
    after.remaining,
    after.sold,
    JSON.stringify(entries.map(toColumns)),
  ]);
  if (outcome === "committed" || outcome === "stale" || outcome === "busy") return outcome;
  throw new StoreError(detail, false);
}

/** Fails at start, not at the first sale, if the user may not write. No row has this version, so nothing changes. */
export async function checkCommitRights(query: Query): Promise<void> {
  const nothing = { sku: "", remaining: 0, held: 0, sold: 0, version: -1, booked: 0 };
  await commitWrite(query, { before: nothing, after: nothing, entries: [] });
}

/** Nulls are left out: JSON_TABLE reads a missing field as NULL on every server. */
function toColumns(entry: Receipt): object {
  return {
    seq: entry.seq,
    type: entry.type,
    delta: entry.delta,
    balance: entry.balance,
    quantity: entry.quantity ?? undefined,
    orderId: entry.orderId ?? undefined,
    buyer: entry.buyer ?? undefined,
    reference: entry.reference ?? undefined,
    key: entry.key ?? undefined,
    fingerprint: entry.fingerprint ?? undefined,
    answer: entry.answer ? JSON.stringify(entry.answer) : undefined,
    node: entry.node,
    fence: entry.fence ?? undefined,
    at: entry.at.slice(0, -1),
  };
}
