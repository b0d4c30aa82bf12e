// npm run bench -- [SUITE…] [--database mariadb] [--against CHECKOUT] [--only LOAD,…] [--chart FILE]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { openWorkbench } from "../dist/lab/workbench.js";
import { baskets } from "./baskets.js";
import { beside } from "./beside.js";
import { events } from "./events.js";
import { holds } from "./holds.js";
import { lock } from "./lock.js";
import { sale } from "./sale.js";
import { scale } from "./scale.js";
import { soak } from "./soak.js";

const SUITES = { sale, baskets, lock, scale, holds, beside, events, soak };

const text = { type: "string" };
const options = { database: { ...text, default: "mysql" }, against: text, only: text, chart: text };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from ${Object.keys(SUITES).join(", ")}.`);
const isWanted = (load) => values.only?.split(",").includes(load) ?? true;

// Exiting ends the servers and removes their folder.
process.on("SIGINT", () => process.exit(130));
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, ${values.database}`);

for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
  const bench = await openWorkbench(console.error, values.database);
  const cleanUps = [() => bench.close()];
  try {
    await SUITES[name]({ ...values, bench, isWanted, defer: (cleanUp) => cleanUps.unshift(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
