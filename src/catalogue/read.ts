import type { ReadOptions } from "./columns.js";
import { openCsv } from "./csv.js";
import { type Finding, ImportError } from "./findings.js";
import { findHeader } from "./header.js";
import { MAX_FILE_BYTES, MAX_ROWS, MB } from "./limits.js";
import { type FileItem, RowReader } from "./row-reader.js";
import { isBlank, type OpenedFile } from "./table.js";

export interface StockFile {
  items: FileItem[];
  /** How many rows were skipped, by reason. Empty rows are not counted. */
  skipped: Record<string, number>;
  /** What the reader assumed about the whole file. */
  notes: string[];
  warnings: Finding[];
  /** A file with any of these must not be written. */
  mistakes: Finding[];
}

/** Reads a CSV, TSV or xlsx file, and needs no server. Throws an `ImportError` if the file as a whole is unusable. */
export async function readStockFile(bytes: Buffer, options: ReadOptions): Promise<StockFile> {
  const { tables, notes } = await open(bytes);
  const header = await findHeader(tables, options);
  const reader = new RowReader(header, options);
  let rowCount = 0;
  for await (const row of header.table.rows()) {
    if (row.number <= header.row || row.cells.every(isBlank)) continue;
    if (++rowCount > MAX_ROWS) throw new ImportError(`The file has more than ${MAX_ROWS} rows. Split it.`);
    reader.read(row);
  }
  reader.locations.refuseDoubt();
  const { items, skipped, warnings, mistakes } = reader;
  return { items: [...items.values()], skipped, notes, warnings, mistakes };
}

/** The content decides, not the file's name. */
async function open(bytes: Buffer): Promise<OpenedFile> {
  if (bytes.length > MAX_FILE_BYTES)
    throw new ImportError(`The file is larger than ${MAX_FILE_BYTES / MB} MB. Split it.`);
  const start = bytes.toString("hex", 0, 4);
  if (start === "d0cf11e0") {
    throw new ImportError("The file is an old xls workbook, or has a password. Save it as xlsx or CSV, without one.");
  }
  if (start !== "504b0304") return openCsv(bytes);
  const { openXlsx } = await import("./xlsx.js");
  return openXlsx(bytes);
}
