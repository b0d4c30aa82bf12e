import * as fields from "../stock/fields.js";
import * as inputs from "../stock/inputs.js";
import type { Line, Rules } from "../stock/model.js";
import { quoted } from "../stock/refusal.js";
import type { Columns } from "./columns.js";
import { readCount } from "./counts.js";
import { checked, Mistake } from "./findings.js";
import { type Cell, textOf } from "./table.js";

// What the cells of a row mean, apart from its count.

const nameField = fields.text(255);

/** "" if the cell is blank. */
export function readSku(cell: Cell): string {
  const text = textOf(cell, "The SKU");
  const isRounded =
    typeof cell === "number" ? Math.abs(cell) >= 1e15 : /^\s*\d([.,]\d+)?E\+\d\d\s*$/.test(String(cell));
  if (isRounded) {
    throw new Mistake(
      `The SKU ${quoted(text)} is a long number that a spreadsheet has rounded. Type it again as text.`,
    );
  }
  return text && checked(fields.sku, text, "The SKU", text);
}

/** A line break becomes a space. */
export function readName(cell: Cell): string | undefined {
  const text = textOf(cell, "The name").replace(/ *[\t\r\n]+ */g, " ");
  return text === "" ? undefined : checked(nameField, text, "The name", text);
}

/** Only the rules that have a column. A blank cell means no such rule. */
export function readRules(cells: Cell[], columns: Columns["rules"]): Partial<Rules> | undefined {
  if (columns.length === 0) return undefined;
  const rules: Partial<Rules> = {};
  for (const [rule, index] of columns) {
    const text = textOf(cells[index], rule);
    if (text === "") rules[rule] = null;
    else if (rule === "limitPerBuyer") rules[rule] = checked(fields.quantity, asNumber(cells[index]), rule, text);
    else rules[rule] = checked(fields.time, text, rule, text);
  }
  return rules;
}

function asNumber(cell: Cell): unknown {
  try {
    return readCount(cell);
  } catch (error) {
    if (error instanceof Mistake) return cell;
    throw error;
  }
}

const NO_USES: Line[] = [];

/** A blank cell means that the item uses nothing. */
export function readUses(cell: Cell): Line[] {
  const text = textOf(cell, "uses");
  if (text === "") return NO_USES;
  const result = inputs.importRow.safeParse({ mode: "set", sku: "any", count: 0, uses: parsedOrAsItIs(text) });
  if (result.success) return result.data.uses ?? NO_USES;
  const [issue] = result.error.issues;
  throw new Mistake(`${issue?.path.join(".")} ${issue?.message}, but the cell has ${quoted(text)}.`);
}

function parsedOrAsItIs(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
