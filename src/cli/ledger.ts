import { pipeline } from "node:stream/promises";
import { Command, Option } from "commander";
import { stringify } from "csv-stringify";
import { errorCode } from "../mysql/connection.js";
import { withSnapshotReader } from "../mysql/snapshot-reader.js";
import { sku } from "../stock/fields.js";
import type { ListedEntry } from "../stock/ledger.js";
import { scanLedger } from "../stock/scan.js";
import { lookupsOn, withDatabase } from "./database.js";
import { checkedBy, type TargetFlags, withTarget } from "./options.js";

const COLUMNS = [
  ..."at sku seq type delta balance quantity orderId holdId buyer reference key node fence".split(" "),
  ...["limitPerBuyer", "opensAt", "closesAt"].map((rule) => `rules.${rule}`),
  ..."via reason unlimited uses".split(" "),
];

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
        if (flags.sku) await lookupsOn(database).item({ sku: flags.sku });
        const range = flags.sku ? { first: flags.sku, last: flags.sku } : undefined;
        await withSnapshotReader(database, (store) => print(scanLedger(store, range), flags.format));
      }),
    );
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
      // A spreadsheet keeps 15 digits of a number, and a fence has 16.
      cast: { string: asText, boolean: String, number: (value) => (Math.abs(value) < 1e15 ? `${value}` : `'${value}`) },
    });
    await pipeline(source, csv, process.stdout, { end: false });
  } catch (error) {
    if (errorCode(error) !== "EPIPE") throw error; // as from `| head`
  }
}

async function* jsonLines(source: AsyncIterable<ListedEntry>): AsyncGenerator<string> {
  for await (const entry of source) yield `${JSON.stringify(entry)}\n`;
}

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
/** Digits with nothing but what may stand in a number, a price, a date or a time. */
const READ_AS_A_VALUE = new RegExp(String.raw`^(?=.*\d)(?:[\d\s.,:/%()+\p{Sc}-]|(?<=\d)e|[ap]m|${MONTH})+$`, "iu");

/** Puts an apostrophe before text that a spreadsheet would run as a formula, or alter as a value. */
function asText(text: string): string {
  const isFormula = /^[=+\-@'#＝＋－＠]|^(true|false)$/i.test(text);
  const isAltered = READ_AS_A_VALUE.test(text) && !/^[1-9]\d{0,10}$/.test(text);
  return isFormula || isAltered ? `'${text}` : text;
}
