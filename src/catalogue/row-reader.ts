import { isDeepStrictEqual } from "node:util";
import { type Line, MAX_STOCK, type Rules } from "../stock/model.js";
import { quoted } from "../stock/refusal.js";
import { readName, readRules, readSku, readUses } from "./cells.js";
import type { ReadOptions } from "./columns.js";
import { type Count, readCount } from "./counts.js";
import { type Finding, Mistake } from "./findings.js";
import type { Header } from "./header.js";
import { Locations } from "./locations.js";
import { type Cell, isBlank, type TableRow, textOf } from "./table.js";

/** An item as a file gives it. What is undefined stays as it is. */
export interface FileItem {
  /** The first row that counts it. */
  row: number;
  sku: string;
  count: Count;
  name: string | undefined;
  rules: Partial<Rules> | undefined;
  uses: Line[] | undefined;
}

/** One count of one item, as it was typed. */
interface Counted {
  row: number;
  place: string;
  count: Count;
}

const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt):?$/i;

/** Turns the rows below a header into items, one for each SKU. */
export class RowReader {
  readonly items: Map<string, FileItem> = new Map();
  /** How many rows were skipped, by reason. */
  readonly skipped: Record<string, number> = {};
  readonly warnings: Finding[] = [];
  readonly mistakes: Finding[] = [];
  readonly locations: Locations;
  /** By place and SKU. */
  private readonly counted = new Map<string, Counted>();
  private sum = 0;
  private product: { handle: Cell; title: Cell } | undefined;

  constructor(
    private readonly header: Header,
    private readonly options: ReadOptions,
  ) {
    this.locations = new Locations(options.location);
    for (const { location } of header.columns.counts) this.locations.meet(location ?? "");
  }

  read(row: TableRow): void {
    try {
      const reason = this.take(row);
      if (reason) this.skipped[reason] = (this.skipped[reason] ?? 0) + 1;
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      this.mistakes.push({ row: row.number, message: error.message });
    }
  }

  /** Gives the reason if the row is skipped. */
  private take({ number: row, cells }: TableRow): string | undefined {
    const { columns, names, table } = this.header;
    const title = this.titleOf(cells);
    if (names.every((name, index) => name === String(cells[index] ?? "").trim())) return "the header again";
    const sku = readSku(cells[columns.sku]);
    if (sku === "") return "no SKU";
    if (table.sheet === undefined && !cells.slice(names.length).every(isBlank)) {
      throw new Mistake(`${quoted(sku)} has more cells than the header. Put quotes around a cell with a separator.`);
    }
    if (columns.tracker !== undefined && isBlank(cells[columns.tracker])) return "not tracked";

    const { counts, reason } = this.countsOf(row, cells);
    if (counts.length === 0) return reason;
    if (this.isTotal(sku, counts)) return "a total";
    const fresh = counts.filter((counted) => this.isFirstCount(sku, counted));
    const rules = readRules(cells, columns.rules);
    const uses = columns.uses === undefined ? undefined : readUses(cells[columns.uses]);
    const item = this.items.get(sku) ?? { row, sku, count: 0, name: readName(title), rules, uses };
    if (item.row !== row && !isDeepStrictEqual([rules, uses], [item.rules, item.uses])) {
      throw new Mistake(`${quoted(sku)} has other rules or uses in row ${item.row}.`);
    }
    this.items.set(sku, item);
    for (const counted of fresh) this.add(item, counted);
    if (columns.unreadNewCount !== undefined && !isBlank(cells[columns.unreadNewCount])) {
      const message = `The new count on hand of ${quoted(sku)} was not read. For that, import it as a count of the shelf (--mode on-hand).`;
      this.warnings.push({ row, message });
    }
    return fresh.length === 0 ? "the same as an earlier row" : undefined;
  }

  private titleOf(cells: Cell[]): Cell {
    const { name, handle } = this.header.columns;
    if (name === undefined) return undefined;
    if (handle === undefined || isBlank(cells[handle])) return cells[name];
    if (!isBlank(cells[name])) this.product = { handle: cells[handle], title: cells[name] };
    return this.product?.handle === cells[handle] ? this.product?.title : undefined;
  }

  /** The row's counts at the wanted locations, and the reason in case there are none. */
  private countsOf(row: number, cells: Cell[]): { counts: Counted[]; reason: string } {
    const { columns } = this.header;
    const ofRow = columns.location === undefined ? "" : textOf(cells[columns.location], "The location");
    const counts: Counted[] = [];
    let reason = "another location";
    for (const { location = ofRow, indexes } of columns.counts) {
      const place = this.locations.meet(location);
      if (place === undefined) continue;
      const count = readCount(indexes.map((index) => cells[index]).find((cell) => !isBlank(cell)));
      if (typeof count === "object") reason = count.skip;
      else counts.push({ row, place, count });
    }
    return { counts, reason };
  }

  /** A row named "Total" that has the sum of the rows above it. An export, which has `uses`, has no such row. */
  private isTotal(sku: string, counts: Counted[]): boolean {
    const ofRow = counts.reduce((sum, { count }) => sum + (count === "unlimited" ? 0 : count), 0);
    if (TOTAL.test(sku) && ofRow === this.sum && this.header.columns.uses === undefined) return true;
    this.sum += ofRow;
    return false;
  }

  private isFirstCount(sku: string, counted: Counted): boolean {
    const key = counted.place === "" ? sku : `${counted.place}\n${sku}`;
    const earlier = this.counted.get(key);
    if (!earlier) {
      this.counted.set(key, counted);
      return true;
    }
    // To add 5 and 5 could mean 5 or 10.
    if (earlier.count === counted.count && this.options.mode !== "add") return false;
    throw new Mistake(
      `${quoted(sku)} has two counts: ${counted.count} here, and ${earlier.count} in row ${earlier.row}.`,
    );
  }

  private add(item: FileItem, { row, count }: Counted): void {
    if (count === "unlimited" || item.count === "unlimited") {
      item.count = "unlimited";
    } else if (count >= 0) {
      item.count += count;
      if (item.count > MAX_STOCK)
        throw new Mistake(`The counts of ${quoted(item.sku)} add up to more than ${MAX_STOCK}.`);
    } else if (this.options.mode === "add") {
      throw new Mistake(
        `The count ${count} of ${quoted(item.sku)} is negative, and this import only adds (--mode add).`,
      );
    } else {
      this.warnings.push({ row, message: `The count ${count} of ${quoted(item.sku)} is negative, and was read as 0.` });
    }
  }
}
