import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify";
import { errorCode } from "../mysql/connection.js";

/** Streams rows to standard output as a CSV in which text stays text. A column may be a path, such as `rules.opensAt`. */
export function printCsv(columns: string[], source: AsyncIterable<object> | Iterable<object>): Promise<void> {
  // Without the byte-order mark Excel reads UTF-8 as something else. Quotes keep a ; inside its cell.
  const csv = stringify({
    columns,
    header: true,
    bom: true,
    quoted_match: /[;\t\r]/,
    // A spreadsheet keeps 15 digits of a number, and a fence has 16.
    cast: { string: asText, boolean: String, number: (value) => (Math.abs(value) < 1e15 ? `${value}` : `'${value}`) },
  });
  return untilReaderLeaves(pipeline(source, csv, process.stdout, { end: false }));
}

export function printStream(source: AsyncIterable<string>): Promise<void> {
  return untilReaderLeaves(pipeline(source, process.stdout, { end: false }));
}

async function untilReaderLeaves(printing: Promise<void>): Promise<void> {
  try {
    await printing;
  } catch (error) {
    if (errorCode(error) !== "EPIPE") throw error; // as from `| head`
  }
}

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
/** Digits with nothing but what may stand in a number, a price, a date or a time. */
const READ_AS_A_VALUE = new RegExp(String.raw`^(?=.*\d)(?:[\d\s.,:/%()+\p{Sc}-]|(?<=\d)e|[ap]m|${MONTH})+$`, "iu");

/** Puts an apostrophe before text that a spreadsheet would run as a formula, or alter as a value. */
export function asText(text: string): string {
  const isFormula = /^[=+\-@'#＝＋－＠]|^(true|false)$/i.test(text);
  const isAltered = READ_AS_A_VALUE.test(text) && !/^[1-9]\d{0,10}$/.test(text);
  return isFormula || isAltered ? `'${text}` : text;
}
