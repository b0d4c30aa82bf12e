import { changeOf } from "../../catalogue/change.js";
import { type Finding, type ImportError, withoutFlags } from "../../catalogue/findings.js";
import type { Run, StepVisitor } from "../../catalogue/plan.js";
import type { StockFile } from "../../catalogue/read.js";
import type { Written } from "../../catalogue/write.js";
import type { Excerpt, ImportChange, ImportMistakes, ImportSummary, RowMessage } from "../answers.js";

// Puts what an import found into an answer of bounded size.

const MAX_CHANGES = 300;
const MAX_FINDINGS = 1000;

/** Adds the first changes of a plan to `changes`. */
export function changeCollector(changes: ImportChange[], { mode }: Run): StepVisitor {
  return ({ item, effect }, before) => {
    if (effect === "leftAlone" || changes.length >= MAX_CHANGES) return;
    const { row, sku, name = before?.name ?? null } = item;
    changes.push({ row, sku, name, ...changeOf(item, before, mode) });
  };
}

export function summaryOf(
  { skipped, notes, warnings }: StockFile,
  { refused, ...tally }: Written,
  preview: Pick<ImportSummary, "dryRun" | "changes">,
): ImportSummary {
  const findings = { refused: excerptOf(refused), warnings: excerptOf(warnings) };
  return { type: "summary", ...tally, skipped, notes, ...findings, ...preview };
}

export function mistakesOf({ message, mistakes }: ImportError): ImportMistakes {
  return { type: "mistakes", message: withoutFlags(message), mistakes: excerptOf(mistakes) };
}

function excerptOf(findings: Finding[]): Excerpt<RowMessage> {
  const first = findings.slice(0, MAX_FINDINGS).map(({ row, message }) => ({ row, message: withoutFlags(message) }));
  return { first, total: findings.length };
}
