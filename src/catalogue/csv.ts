import { isUtf8 } from "node:buffer";
import { Readable } from "node:stream";
import { CsvError, parse } from "csv-parse";
import iconv from "iconv-lite";
import { ImportError } from "./findings.js";
import { MAX_ROW_BYTES, MB } from "./limits.js";
import type { OpenedFile, TableRow } from "./table.js";

const SEPARATORS = [",", ";", "\t", "|"];
const CHUNK_BYTES = 16_384;

type Encoding = "utf-8" | "utf-16" | "windows-1252";

/** Gives a table for each separator. The right one is the one in which a header is found. */
export function openCsv(bytes: Buffer): OpenedFile {
  const encoding = encodingOf(bytes);
  return {
    tables: SEPARATORS.map((separator) => ({ rows: () => rowsOf(decoded(bytes, encoding), separator) })),
    notes: encoding === "windows-1252" ? ["The file is not UTF-8 or UTF-16, so it was read as Windows-1252."] : [],
  };
}

function encodingOf(bytes: Buffer): Encoding {
  const start = bytes.subarray(0, 2);
  if (["fffe", "feff"].includes(start.toString("hex")) || start.includes(0)) return "utf-16";
  return isUtf8(bytes) ? "utf-8" : "windows-1252";
}

function* decoded(bytes: Buffer, encoding: Encoding): Generator<string> {
  const decoder = iconv.getDecoder(encoding);
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield decoder.write(bytes.subarray(at, at + CHUNK_BYTES));
  yield decoder.end() ?? "";
}

async function* rowsOf(text: Iterable<string>, separator: string): AsyncGenerator<TableRow> {
  const parser = parse({
    delimiter: separator,
    record_delimiter: ["\r\n", "\n", "\r"],
    ltrim: separator !== "\t",
    relax_column_count: true,
    relax_quotes: true, // as in 12" ruler
    max_record_size: MAX_ROW_BYTES,
  });
  let number = 0;
  try {
    for await (const cells of Readable.from(text).pipe(parser)) yield { number: ++number, cells };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const row = parser.info.records + 1;
    const isTooLong = error.code === "CSV_MAX_RECORD_SIZE";
    const fault = isTooLong ? `is longer than ${MAX_ROW_BYTES / MB} MB, or has a quote` : "has a quote";
    throw new ImportError(`Row ${row} ${fault} that is not closed. Nothing was written.`);
  }
}
