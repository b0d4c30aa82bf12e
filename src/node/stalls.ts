import { checkWritable } from "../mysql/commit.js";
import type { Database } from "../mysql/database.js";
import type { Setback } from "../stock/rounds/round.js";
import { succeedsWithin } from "./within.js";

const COMMIT_WITHIN_MS = 1500;
const MAX_NAMED_ITEMS = 5;

/** Says why rounds keep being repeated. It looks into one stall at a time. */
export function stallReporter(database: Database, report: (problem: string) => void): (setback: Setback) => void {
  let isLooking = false;

  async function causeOf({ reason }: Setback): Promise<string> {
    if (reason === "stale")
      return "every write finds a change. If a row was edited by hand, `stocklock audit` shows how";
    // A commit that hangs keeps its rows locked too.
    if (reason === "busy" && (await succeedsWithin(COMMIT_WITHIN_MS, checkWritable(database.background)))) {
      return "a row in lock_test is locked by an open transaction";
    }
    return "MySQL does not finish writes. Look at its disk space, its table locks and its replication";
  }

  return (setback) => {
    if (isLooking) return;
    isLooking = true;
    const items = setback.skus.slice(0, MAX_NAMED_ITEMS).map((sku) => JSON.stringify(sku));
    void causeOf(setback).then((cause) => {
      isLooking = false;
      report(`${items.join(", ") || "An item"} cannot be written: ${cause}`);
    });
  };
}
