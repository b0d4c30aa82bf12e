import type { Entry, ItemRow } from "./model.js";
import { scanItems, scanLedger } from "./scan.js";
import type { FrozenStore } from "./store.js";

/** The report lists this many faults and adjustments, and counts them all. */
const MAX_LISTED = 100;

export interface Fault {
  code: string;
  sku: string;
  detail: string;
}

/** A change of `num` by hand. It is pending until the item's next round books it. */
export interface Adjustment {
  sku: string;
  delta: number;
  status: "booked" | "pending";
}

export class AuditReport {
  sound = true;
  items = 0;
  entries = 0;
  orders = 0;
  sold = 0;
  faultCount = 0;
  adjustmentCount = 0;
  readonly faults: Fault[] = [];
  readonly adjustments: Adjustment[] = [];

  addFault(fault: Fault): void {
    this.sound = false;
    if (this.faultCount++ < MAX_LISTED) this.faults.push(fault);
  }

  addAdjustment(adjustment: Adjustment): void {
    if (this.adjustmentCount++ < MAX_LISTED) this.adjustments.push(adjustment);
  }
}

/** What an item's ledger adds up to so far. */
interface Totals {
  version: number;
  booked: number;
  held: number;
  sold: number;
}

/** Replays every ledger and holds it against its item. It shares no arithmetic with the rules that it checks. */
export async function audit(store: FrozenStore): Promise<AuditReport> {
  const report = new AuditReport();
  for await (const item of scanItems(store)) await auditItem(store, item, report);
  for (const sku of await store.orphanedSkus(MAX_LISTED)) {
    report.addFault({ code: "missing_item", sku, detail: "it has ledger entries but no row in lock_test" });
  }
  return report;
}

async function auditItem(store: FrozenStore, item: ItemRow, report: AuditReport): Promise<void> {
  const { sku } = item;
  const fault = (code: string, detail: string) => report.addFault({ code, sku, detail });
  const totals: Totals = { version: 0, booked: 0, held: 0, sold: 0 };

  for await (const entry of scanLedger(store, sku)) {
    checkEntry(entry, totals, fault);
    totals.version = entry.seq;
    totals.booked = entry.balance;
    report.entries += 1;
    if (entry.type === "sale") {
      totals.sold += entry.quantity ?? 0;
      report.orders += 1;
    }
    if (entry.type === "adjustment") report.addAdjustment({ sku, delta: entry.delta, status: "booked" });
  }

  for (const column of ["version", "booked", "held", "sold"] as const) {
    if (item[column] === totals[column]) continue;
    fault(`wrong_${column}`, `lock_test.${column} is ${item[column]}, but the ledger gives ${totals[column]}`);
  }
  if (item.remaining < 0) fault("oversold", `lock_test.num is ${item.remaining}`);
  if (item.remaining !== item.booked) {
    report.addAdjustment({ sku, delta: item.remaining - item.booked, status: "pending" });
  }
  report.items += 1;
  report.sold += totals.sold;
}

function checkEntry(entry: Entry, before: Totals, fault: (code: string, detail: string) => void): void {
  const { seq, type, delta, balance } = entry;
  if (seq !== before.version + 1) fault("ledger_gap", `entry ${seq} follows entry ${before.version}`);
  else if (balance !== before.booked + delta) {
    fault("wrong_balance", `entry ${seq} has balance ${balance}, but ${before.booked} and ${delta} do not give that`);
  }
  if (balance < 0) fault("oversold", `entry ${seq} has balance ${balance}`);
  if (!fitsItsType(entry)) fault("bad_entry", `entry ${seq} is not a valid "${type}"`);
}

function fitsItsType({ type, delta, quantity, orderId }: Entry): boolean {
  if (type === "sale") return orderId !== null && delta < 0 && quantity === -delta;
  return ["restock", "set", "adjustment"].includes(type) && orderId === null;
}
