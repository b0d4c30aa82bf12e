import { existsSync, readFileSync } from "node:fs";

const TURNS = Number(process.env.BENCH_TURNS ?? 5);

/** Warms each contender up, then lets them take turns, so that a slow minute hits all alike. */
export async function takeTurns(contenders, { warmUps = 3 } = {}) {
  const entries = Object.entries(contenders);
  const results = Object.fromEntries(entries.map(([name]) => [name, []]));
  for (const [, run] of entries) for (let done = 0; done < warmUps; done++) await run();
  const before = processorTime();
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [name, run] of turn % 2 ? entries.toReversed() : entries) results[name].push(await run());
  }
  const after = processorTime();
  const stolen = Math.round((100 * (after.stolen - before.stolen)) / (after.all - before.all));
  if (stolen > 0)
    console.log(`\nDuring the next table, other virtual machines took ${stolen}% of the processors' time.`);
  return results;
}

function processorTime() {
  const ticks = existsSync("/proc/stat") ? readFileSync("/proc/stat", "utf8").split(/\s+/, 9).slice(1).map(Number) : [];
  return { stolen: ticks[7], all: ticks.reduce((sum, one) => sum + one, 0) };
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

export function figure(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** The median, and the lowest and highest. */
export function spread(values) {
  return `${figure(median(values))} (${figure(Math.min(...values))}-${figure(Math.max(...values))})`;
}

export const column = (runs, field) => runs.map((run) => run[field]);

/** Turn by turn. */
export const ratios = (runs, others, field) => runs.map((run, turn) => run[field] / others[turn][field]);

export function printTable(title, head, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log(["", title, "", line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n"));
}
