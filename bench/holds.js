// What a long ledger and many holds cost a plain sale.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createCore } from "../dist/node/core.js";
import { readSettings } from "../dist/settings/settings.js";
import { packageFile } from "../dist/stack/files.js";
import { checkout, openCounter } from "./counter.js";
import { buy } from "./load.js";
import { column, figure, printTable, ratios, spread, takeTurns } from "./turns.js";

const [ENTRIES, HOLDS] = [1_000_000, 100_000];
const [prefix, sku] = ["hot", "hot1"];

export async function holds(context) {
  const { defer, against } = context;
  const shops = {
    "A new database": await openCounter(context),
    "1,000,000 entries, 100,000 live holds": await openCounter(context),
    ...(against && { "The other checkout": await openCounter(context, checkout(against)) }),
  };
  for (const shop of Object.values(shops)) await shop.stock([sku], 1_000_000_000);
  const [fresh, full] = Object.keys(shops);
  const core = createCore(readSettings({ ...shops[full], requestTimeoutMs: "60000" }, {}), SILENT);
  defer(() => core.close());

  const { stock } = core;
  await submitMany(ENTRIES - HOLDS, (n, caller) => stock.sell({ sku, buyer: `buyer-${n}` }, caller));
  await submitMany(HOLDS, (n, caller) => stock.placeHold({ sku, buyer: `holder-${n}`, ttlSeconds: 86_400 }, caller));
  const sell = (stack) => () => buy(stack.url, { prefix });
  const runs = await takeTurns(Object.fromEntries(Object.entries(shops).map(([name, stack]) => [name, sell(stack)])));
  const lapse = await lapseTogether(core, sell(shops[full]));

  const rows = Object.entries(runs).map(([name, own]) => [
    name,
    spread(column(own, "rate")),
    spread(ratios(own, runs[fresh], "rate")),
    figure(Math.max(...column(own, "max"))),
  ]);
  const lapsed = [`All lapse at once (back in ${figure(lapse.seconds)} s)`, figure(lapse.rate), "", figure(lapse.max)];
  printTable("One hot item, with holds", ["State", "Orders/s", "Ratio", "Slowest answer, ms"], [...rows, lapsed]);

  const commands = [];
  for (const name of ["audit", "ledger"]) commands.push([name, ...(await measureCommand(name, shops[full].mysqlUrl))]);
  printTable("Commands on that database", ["Command", "Seconds", "Peak memory, MB"], commands);
}

const SILENT = { committed() {}, conflicted() {}, failed: console.error };

/** Through the product's own rounds, but without HTTP, which would take minutes. */
async function submitMany(count, submit) {
  let next = 0;
  const submitter = async () => {
    while (next < count) await submit(next++, { key: randomUUID() });
  };
  await Promise.all(Array.from({ length: 1000 }, submitter));
}

async function lapseTogether({ database, stock }, sell) {
  await database.query("UPDATE stock_holds SET expires_at = UTC_TIMESTAMP(3)");
  await database.query("UPDATE lock_test SET next_due = UTC_TIMESTAMP(3)");
  const [start, runs] = [performance.now(), []];
  while ((await stock.find.item({ sku })).held > 0) runs.push(await sell());
  const [[seconds]] = await database.query(
    "SELECT TIMESTAMPDIFF(MICROSECOND, MIN(at), MAX(at)) / 1e6 FROM stock_ledger WHERE type = 'expire'",
  );
  const sold = runs.reduce((sum, run) => sum + run.statuses[200], 0);
  return { seconds, rate: sold / ((performance.now() - start) / 1000), max: Math.max(...column(runs, "max")) };
}

async function measureCommand(name, mysqlUrl) {
  const report = "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";
  const args = ["--import", report, packageFile("dist/cli/main.js"), name];
  const start = performance.now();
  const child = spawn(process.execPath, args, { env: { MYSQL_URL: mysqlUrl }, stdio: ["ignore", "ignore", "pipe"] });
  const [output, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  if (code !== 0) throw new Error(`stocklock ${name} exited ${code}: ${output.join("")}`);
  return [figure((performance.now() - start) / 1000), figure(Number(output.join("")) / 1024)];
}
