import { isDeepStrictEqual } from "node:util";
import type { Entry, ListedEntry } from "../ledger.js";
import { NO_RULES, type Rules } from "../model.js";
import type { ItemRow } from "../records.js";
import type { Fault, LimitPeriod } from "./snapshot-reader.js";

export interface Findings {
  fault(fault: Fault): void;
  /** A limit binds only what was taken while it was in force. The store checks each such period. */
  limitPeriod(period: LimitPeriod): void;
}

/** Adds up one item's ledger, entry by entry. It shares no arithmetic with the rules that it checks. */
export class Replay {
  version = 0;
  booked = 0;
  held = 0;
  sold = 0;
  rules: Rules = NO_RULES;
  private limitSince = 1;

  constructor(
    readonly item: ItemRow,
    private readonly findings: Findings,
  ) {}

  add(entry: ListedEntry): void {
    const { seq, type, delta, balance } = entry;
    const quantity = entry.quantity ?? 0;
    if (seq !== this.version + 1) this.fault("ledger_gap", `entry ${seq} follows entry ${this.version}`);
    else if (balance !== this.booked + delta) {
      this.fault("wrong_balance", `entry ${seq} has balance ${balance}, not ${this.booked + delta}`);
    }
    if (balance < 0) this.fault("oversold", `entry ${seq} has balance ${balance}`);
    if (!fitsItsType(entry)) this.fault("bad_entry", `entry ${seq} is not a valid "${type}"`);
    if (type === "sale" || type === "hold") this.checkAdmission(entry);

    if (entry.rules && entry.rules.limitPerBuyer !== this.rules.limitPerBuyer) this.endLimitPeriod();

    this.version = seq;
    this.booked = balance;
    this.rules = entry.rules ?? this.rules;
    if (type === "sale" || type === "confirm") this.sold += quantity;
    if (type === "refund") this.sold -= quantity;
    if (type === "hold") this.held += quantity;
    if (type === "confirm" || type === "release" || type === "expire") this.held -= quantity;
  }

  /** After the last entry: compares the sums with the item's row. */
  finish(): void {
    const { item } = this;
    this.endLimitPeriod();
    for (const field of ["version", "booked", "held", "sold", "rules"] as const) {
      if (isDeepStrictEqual(item[field], this[field])) continue;
      const [stored, replayed] = [item[field], this[field]].map((value) => JSON.stringify(value));
      this.fault(`wrong_${field}`, `lock_test has ${field} ${stored}, but the ledger gives ${replayed}`);
    }
    if (item.remaining < 0) this.fault("oversold", `lock_test.num is ${item.remaining}`);
  }

  private endLimitPeriod(): void {
    const { limitPerBuyer } = this.rules;
    if (limitPerBuyer !== null) {
      this.findings.limitPeriod({
        sku: this.item.sku,
        limitPerBuyer,
        firstSeq: this.limitSince,
        lastSeq: this.version,
      });
    }
    this.limitSince = this.version + 1;
  }

  private fault(code: string, detail: string): void {
    this.findings.fault({ code, sku: this.item.sku, detail });
  }

  private checkAdmission({ seq, at, buyer }: Entry): void {
    const { opensAt, closesAt, limitPerBuyer } = this.rules;
    if ((opensAt && at < opensAt) || (closesAt && at >= closesAt)) {
      this.fault("outside_window", `entry ${seq} took stock at ${at}, when the sale was not open`);
    }
    if (limitPerBuyer !== null && buyer === null)
      this.fault("over_limit", `entry ${seq} has no buyer, despite a limit`);
  }
}

function fitsItsType({ type, delta, quantity, orderId, holdId }: Entry): boolean {
  const units = quantity ?? 0;
  const ofOrder = orderId !== null && units > 0;
  const ofHold = holdId !== null && units > 0;
  switch (type) {
    case "sale":
      return ofOrder && delta === -units;
    case "refund":
      return ofOrder && (delta === units || delta === 0);
    case "hold":
      return ofHold && delta === -units;
    case "confirm":
      return ofHold && ofOrder && delta === 0;
    case "release":
    case "expire":
      return ofHold && delta === units;
    case "extend":
    case "rules":
    case "repeat":
      return delta === 0;
    default:
      return ["restock", "set", "adjustment"].includes(type) && orderId === null && holdId === null;
  }
}
