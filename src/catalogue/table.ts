import { Mistake } from "./findings.js";

/** A workbook's cell that holds neither text nor a number. `holds` is such as "a date". */
export interface OtherCell {
  holds: string;
}

/** Only a workbook has numbers. They can be read in one way only, which is not true of text. */
export type Cell = string | number | OtherCell | undefined;

export interface TableRow {
  number: number;
  cells: Cell[];
}

/** One way to read a file: a sheet of a workbook, or a text with one of the separators. */
export interface Table {
  sheet?: string;
  rows(): AsyncIterable<TableRow>;
}

export interface OpenedFile {
  tables: Table[];
  /** What the reader assumed about the file. */
  notes: string[];
}

/** Without the marks that keep text as text in a spreadsheet: a leading apostrophe, or ="…". */
export function textOf(cell: Cell, what: string): string {
  if (typeof cell === "object")
    throw new Mistake(`${what} holds ${cell.holds}. Type the value again, in a cell that is formatted as text.`);
  const text = String(cell ?? "").trim();
  if (text.startsWith("'")) return text.slice(1).trim();
  return /^="([^"]*)"$/.exec(text)?.[1]?.trim() ?? text;
}

export function isBlank(cell: Cell): boolean {
  return cell === undefined || (typeof cell === "string" && cell.trim() === "");
}
