import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { ImportRow } from "../stock/inputs.js";
import { skusOf } from "../stock/lines.js";
import { MAX_STOCK, NO_RULES } from "../stock/model.js";
import { readSetOf } from "../stock/read-set.js";
import { blankItem, type ItemRow } from "../stock/records.js";
import { quoted } from "../stock/refusal.js";
import type { StockReader } from "../stock/store.js";
import { changeOf } from "./change.js";
import { refuseMistakes } from "./findings.js";
import type { StockFile } from "./read.js";
import type { FileItem } from "./row-reader.js";
import { type ItemScan, orderByUses } from "./uses-order.js";

const ITEMS_PER_READ = 1000;

/** `alreadyDone`: an earlier run under this key wrote the row. */
export type Effect = "created" | "changed" | "leftAlone" | "alreadyDone";
export type Tally = Record<Effect, number>;

export interface Run {
  mode: ImportRow["mode"];
  key: string;
}

export interface Step {
  item: FileItem;
  effect: Effect;
  /** Whether it gives the item other `uses`, or brings an archived one back with its own. */
  changesUses: boolean;
}

export interface Plan extends Run {
  /** Rows that an earlier run wrote. Sent again they write nothing, and show whether they are still the same. */
  repeats: Step[];
  /** Each stage uses only items that exist or are in earlier stages. */
  stages: Step[][];
  /** Items that exist, in the mode `create`. They are not sent. */
  existing: number;
}

export interface Shop extends Pick<StockReader, "read"> {
  scanItems: ItemScan;
}

/** Is shown each row that will be sent, with its item as it is now. The plan does not keep the items. */
export type StepVisitor = (step: Step, before: ItemRow | undefined) => void;

/** Compares a file with the items as they are now, and writes nothing. Throws an `ImportError` with all mistakes. */
export async function planImport(file: StockFile, run: Run, shop: Shop, visit?: StepVisitor): Promise<Plan> {
  const mistakes = [...file.mistakes];
  const [repeats, steps]: [Step[], Step[]] = [[], []];
  for (let at = 0; at < file.items.length; at += ITEMS_PER_READ) {
    const batch = file.items.slice(at, at + ITEMS_PER_READ);
    const keys = batch.map(({ sku }) => keyOf(run, sku));
    const { items, receipts } = await shop.read(readSetOf({ skus: skusOf(batch), keys }));
    for (const [index, given] of batch.entries()) {
      const before = items.get(given.sku);
      const item = withAllRules(given, before);
      if (receipts.has(keys[index] as string)) repeats.push({ item, effect: "alreadyDone", changesUses: false });
      else if (!before || run.mode !== "create") {
        const message = mistakeOf(item, before ?? blankItem(item.sku), run.mode);
        if (message) mistakes.push({ row: item.row, message });
        const step = { item, effect: effectOf(item, before, run.mode), changesUses: changesUses(item, before) };
        steps.push(step);
        visit?.(step, before);
      }
    }
  }
  const ordered = await orderByUses(steps, shop.scanItems);
  refuseMistakes(mistakes.concat(ordered.mistakes));
  return { ...run, repeats, stages: ordered.stages, existing: file.items.length - repeats.length - steps.length };
}

/** What the plan would do if nothing changed meanwhile. */
export function tallyOf({ existing, repeats, stages }: Plan): Tally {
  const tally = { created: 0, changed: 0, leftAlone: existing, alreadyDone: repeats.length };
  for (const { effect } of stages.flat()) tally[effect] += 1;
  return tally;
}

/** These keys are stored, so the form is fixed. It starts with the run's key, for those who read the ledger. */
export function keyOf({ key }: Run, sku: string): string {
  return `import:${[...key].slice(0, 64).join("")}:${hash("sha256", `${key}\n${sku}`, "base64url").slice(0, 22)}`;
}

/** A write replaces all rules, so those without a column are taken from the item. */
function withAllRules(item: FileItem, before: ItemRow | undefined): FileItem {
  if (!item.rules) return item;
  const { limitPerBuyer, opensAt, closesAt } = { ...(before?.rules ?? NO_RULES), ...item.rules };
  return { ...item, rules: { limitPerBuyer, opensAt, closesAt } };
}

/** The round checks all this again, since the sale goes on. */
function mistakeOf({ sku, count, rules }: FileItem, before: ItemRow, mode: Run["mode"]): string | undefined {
  const { held, sold, unlimited, remaining } = before;
  if (rules?.opensAt && rules.closesAt && rules.closesAt <= rules.opensAt) {
    return `${quoted(sku)} would close at ${rules.closesAt}, which is not after it opens at ${rules.opensAt}.`;
  }
  const changesKind = unlimited !== (count === "unlimited");
  if (changesKind && mode === "add" && unlimited) return `${quoted(sku)} is unlimited, so it has no stock to add to.`;
  if (changesKind && mode === "add" && remaining > 0)
    return `${quoted(sku)} has a count, so "unlimited" cannot be added.`;
  if (changesKind && held + sold > 0) {
    return `${quoted(sku)} has ${held} held and ${sold} sold, so it must stay ${unlimited ? "unlimited" : "counted"}.`;
  }
  if (count === "unlimited") return undefined;
  if (mode === "on-hand" && count < held)
    return `${held} of ${quoted(sku)} are held, which is more than ${count} on hand.`;
  if (mode === "add" && remaining + count > MAX_STOCK) return `${quoted(sku)} would have more than ${MAX_STOCK}.`;
  return undefined;
}

function effectOf(item: FileItem, before: ItemRow | undefined, mode: Run["mode"]): Effect {
  if (!before) return "created";
  const change = changeOf(item, before, mode);
  return change.before === change.after && change.also.length === 0 ? "leftAlone" : "changed";
}

function changesUses(item: FileItem, before: ItemRow | undefined): boolean {
  const now = before?.uses ?? [];
  const after = item.uses ?? now;
  return before?.archived ? after.length + now.length > 0 : !isDeepStrictEqual(after, now);
}
