import type { ItemRow } from "../model.js";
import { scanItems, scanLedger } from "../scan.js";
import { Replay } from "./replay.js";
import { AuditReport, MAX_LISTED } from "./report.js";
import type { SnapshotReader } from "./snapshot-reader.js";

/** Replays every ledger against its item, then has the store match holds, orders and refunds with their entries. */
export async function audit(store: SnapshotReader): Promise<AuditReport> {
  const report = new AuditReport();
  for await (const item of scanItems(store)) await auditItem(store, item, report);
  report.addFaults(...(await store.crossCheck(MAX_LISTED)));
  return report;
}

async function auditItem(store: SnapshotReader, item: ItemRow, report: AuditReport): Promise<void> {
  const { sku } = item;
  const replay = new Replay((code, detail) => report.addFaults({ code, sku, detail }));

  // A limit binds only what was taken while it was in force.
  let firstSeq = 1;
  async function endLimitPeriod(): Promise<void> {
    const { limitPerBuyer } = replay.rules;
    const lastSeq = replay.version;
    if (limitPerBuyer !== null) {
      report.addFaults(...(await store.overLimit({ sku, limitPerBuyer, firstSeq, lastSeq }, MAX_LISTED)));
    }
    firstSeq = lastSeq + 1;
  }

  for await (const entry of scanLedger(store, sku)) {
    if (entry.rules && entry.rules.limitPerBuyer !== replay.rules.limitPerBuyer) await endLimitPeriod();
    replay.add(entry);
    report.entries += 1;
    if (entry.type === "sale" || entry.type === "confirm") report.orders += 1;
    if (entry.type === "adjustment") report.addAdjustment({ sku, delta: entry.delta, status: "booked" });
  }
  await endLimitPeriod();
  replay.compareWith(item);

  const changedByHand = item.remaining - item.booked;
  if (changedByHand !== 0) report.addAdjustment({ sku, delta: changedByHand, status: "pending" });
  report.items += 1;
  report.sold += replay.sold;
  report.held += replay.held;
}
