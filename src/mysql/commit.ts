import type { Hold, Receipt } from "../stock/model.js";
import { StoreError, type Write, type WriteResult } from "../stock/store.js";
import type { Query } from "./database.js";

/** One round trip: the transaction, version check included, is the procedure in sql/004_holds.sql. */
export async function commitWrites(query: Query, writes: Write[]): Promise<WriteResult> {
  const holds = writes.flatMap((write) => write.holds);
  const [[outcome, detail] = []] = await query("CALL stocklock_commit_v2(?, ?, ?)", [
    JSON.stringify(writes.map(itemColumns)),
    JSON.stringify(writes.flatMap((write) => write.entries).map(entryColumns)),
    holds.length > 0 ? JSON.stringify(holds.map(holdColumns)) : null,
  ]);
  if (outcome === "committed" || outcome === "stale" || outcome === "busy") return outcome;
  throw new StoreError(detail, false);
}

/** Fails if a round could not write: on a read-only server, or for want of a right. It changes nothing. */
export async function checkWritable(query: Query): Promise<void> {
  const [[outcome, detail] = []] = await query("CALL stocklock_commit_v2('[]', '[]', '[]')");
  if (outcome === "failed") throw new StoreError(detail, false);
}

// Nulls are left out: JSON_TABLE reads a missing field as NULL on every server.

function itemColumns({ before, after }: Write): object {
  return {
    sku: after.sku,
    isNew: before ? undefined : 1,
    readVersion: before?.version ?? 0,
    readNum: before?.remaining ?? 0,
    version: after.version,
    num: after.remaining,
    held: after.held,
    sold: after.sold,
    limitPerBuyer: after.rules.limitPerBuyer ?? undefined,
    opensAt: datetime(after.rules.opensAt),
    closesAt: datetime(after.rules.closesAt),
  };
}

function entryColumns(entry: Receipt): object {
  return {
    sku: entry.sku,
    seq: entry.seq,
    type: entry.type,
    delta: entry.delta,
    balance: entry.balance,
    quantity: entry.quantity ?? undefined,
    orderId: entry.orderId ?? undefined,
    holdId: entry.holdId ?? undefined,
    buyer: entry.buyer ?? undefined,
    reference: entry.reference ?? undefined,
    key: entry.key ?? undefined,
    fingerprint: entry.fingerprint ?? undefined,
    answer: entry.answer ? JSON.stringify(entry.answer) : undefined,
    node: entry.node,
    fence: entry.fence ?? undefined,
    at: datetime(entry.at),
  };
}

function holdColumns(hold: Hold): object {
  return {
    ...hold,
    buyer: hold.buyer ?? undefined,
    reference: hold.reference ?? undefined,
    orderId: hold.orderId ?? undefined,
    createdAt: datetime(hold.createdAt),
    expiresAt: datetime(hold.expiresAt),
  };
}

/** A DATETIME takes no zone. */
function datetime(utc: string | null): string | undefined {
  return utc?.slice(0, -1);
}
