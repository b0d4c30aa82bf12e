import type { Listings } from "../store.js";

/** The whole store at one instant, for as long as the audit needs it. */
export interface SnapshotReader extends Listings {
  /** The faults that show only when rows are grouped by item, hold or order: at most `limit` of each kind. */
  crossCheck(limit: number): Promise<Fault[]>;
  /** The sales and holds that took a buyer past a limit while it was in force. */
  overLimit(period: LimitPeriod, limit: number): Promise<Fault[]>;
}

export interface Fault {
  code: string;
  sku: string;
  detail: string;
}

export interface LimitPeriod {
  sku: string;
  limitPerBuyer: number;
  firstSeq: number;
  lastSeq: number;
}
