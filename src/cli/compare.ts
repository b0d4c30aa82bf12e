import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Command } from "commander";
import type { Comparison, Sale } from "../lab/compare.js";
import type { Flavor } from "../stack/programs.js";
import { stock, wholeNumber } from "../stock/fields.js";
import { checkedBy, databaseOption, strategyOption } from "./options.js";
import { table } from "./table.js";
import { onWorkbench } from "./workbench.js";

interface CompareFlags extends Sale {
  strategy?: string;
  database?: Flavor;
  json?: boolean;
  chart?: string;
}

export function compareCommand(): Command {
  return new Command("compare")
    .description("run one sale with each strategy, on a throwaway stack, and show who oversells")
    .option("--stock <n>", "units on sale", checkedBy(stock), 2000)
    .option("--requests <n>", "purchases of one unit", checkedBy(wholeNumber(1, 1_000_000)), 3000)
    .option("--connections <n>", "buyers at once", checkedBy(wholeNumber(1, 2000)), 100)
    .addOption(strategyOption("only these, with commas between"))
    .addOption(databaseOption("the server to start"))
    .option("--json", "print JSON")
    .option("--chart <file>", "also draw an SVG chart")
    .action(compare);
}

async function compare({ strategy, database, json, chart, ...sale }: CompareFlags): Promise<void> {
  const { runSale } = await import("../lab/compare.js");
  const { STRATEGIES, strategyNamed } = await import("../lab/strategies.js");
  const strategies = strategy?.split(",").map(strategyNamed) ?? STRATEGIES;
  if (chart !== undefined) checkChartFile(chart);

  const results: Comparison[] = [];
  await onWorkbench(database, async (bench) => {
    for (const name of strategies) {
      console.error(`[${results.length + 1}/${strategies.length}] Selling with ${name}`);
      results.push(await runSale(bench, name, sale));
    }
  });
  console.log(json ? JSON.stringify(results, null, 2) : describe(results));
  if (chart !== undefined) writeFileSync(chart, await draw(results));
}

function checkChartFile(file: string): void {
  if (statSync(file || ".", { throwIfNoEntry: false })?.isDirectory()) throw new Error("--chart needs a file's name.");
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch {
    throw new Error(`--chart: ${dirname(file)} is not a folder that can be written to.`);
  }
}

function describe(results: Comparison[]): string {
  const head = ["strategy", "acknowledged", "stock taken", "oversold", "failed", "requests/s", "p50 ms", "p99 ms"];
  const rows = results.map(({ strategy, acknowledged, taken, oversold, failed, requestsPerSecond, p50Ms, p99Ms }) => {
    return [strategy, acknowledged, taken, oversold, failed, requestsPerSecond, p50Ms, p99Ms];
  });
  return `${table(head, rows)}\nOversold: orders that were acknowledged, but took no stock. No fault was injected: for that, see \`stocklock drill\`.`;
}

async function draw(results: Comparison[]): Promise<string> {
  const { barCharts } = await import("../lab/chart.js");
  const bars = (field: "oversold" | "requestsPerSecond") =>
    results.map((result) => ({ label: result.strategy, value: result[field], isBad: result.oversold > 0 }));
  return barCharts([
    { title: "Orders oversold", bars: bars("oversold") },
    { title: "Requests a second", bars: bars("requestsPerSecond") },
  ]);
}
