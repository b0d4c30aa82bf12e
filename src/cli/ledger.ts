import { pipeline } from "node:stream/promises";
import { Command, Option } from "commander";
import { stringify } from "csv-stringify";
import { errorCode } from "../mysql/connection.js";
import { withFrozenStore } from "../mysql/store.js";
import { sku } from "../stock/fields.js";
import type { ListedEntry } from "../stock/model.js";
import { scanItems, scanLedger } from "../stock/scan.js";
import type { Listings } from "../stock/store.js";
import { lookupsOn, withDatabase } from "./database.js";
import { checkedBy, type TargetFlags, withTarget } from "./options.js";

const COLUMNS = "at sku seq type delta balance quantity orderId holdId buyer reference key node fence".split(" ");

interface LedgerFlags extends TargetFlags {
  sku?: string;
  format: "csv" | "jsonl";
}

export function ledgerCommand(): Command {
  return withTarget(new Command("ledger"))
    .description("stream the ledger, as it is at one instant, to standard output")
    .option("--sku <sku>", "only this item", checkedBy(sku))
    .addOption(new Option("--format <format>", "csv is for spreadsheets").choices(["csv", "jsonl"]).default("csv"))
    .action((flags: LedgerFlags) =>
      withDatabase(flags, async (database) => {
        if (flags.sku) await lookupsOn(database).item(flags.sku);
        await withFrozenStore(database, (store) => print(entries(store, flags.sku), flags.format));
      }),
    );
}

async function* entries(store: Listings, only: string | undefined): AsyncGenerator<ListedEntry> {
  for await (const { sku } of only ? [{ sku: only }] : scanItems(store)) yield* scanLedger(store, sku);
}

async function print(source: AsyncIterable<ListedEntry>, format: LedgerFlags["format"]): Promise<void> {
  try {
    if (format === "jsonl") return await pipeline(jsonLines(source), process.stdout, { end: false });
    // Without the byte-order mark Excel reads UTF-8 as something else. Quotes keep a ; inside its cell.
    const csv = stringify({
      columns: COLUMNS,
      header: true,
      bom: true,
      quoted_match: /[;\t]/,
      cast: { string: asText },
    });
    await pipeline(source, csv, process.stdout, { end: false });
  } catch (error) {
    if (errorCode(error) !== "EPIPE") throw error; // as from `| head`
  }
}

async function* jsonLines(source: AsyncIterable<ListedEntry>): AsyncGenerator<string> {
  for await (const entry of source) yield `${JSON.stringify(entry)}\n`;
}

/** Puts an apostrophe before text that a spreadsheet would run as a formula, or alter as a number or a date. */
function asText(text: string): string {
  const isFormula = /^[=+\-@'＝＋－＠]/.test(text);
  const isAltered = /^[\d.][\d\s.,:/%-]*(e[+-]?\d+)?$/i.test(text) && !/^[1-9]\d{0,10}$/.test(text);
  const isDate = /^(\d+[ -]?)?(jan|feb|mar(ch)?|apr|may|jun|jul|aug|sept?|oct|nov|dec)([ -]?\d+)?$/i.test(text);
  return isFormula || isAltered || (isDate && /\d/.test(text)) ? `'${text}` : text;
}
