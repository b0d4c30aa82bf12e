// npm run bench -- [SUITE…] [--database mariadb] [--against CHECKOUT]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ensureServers } from "../dist/stack/install.js";
import { startMysql } from "../dist/stack/mysql.js";
import { holds } from "./holds.js";

const SUITES = { holds };

const options = { database: { type: "string", default: "mysql" }, against: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) throw new Error(`There is no suite "${unknown}". Choose from ${Object.keys(SUITES).join(", ")}.`);

await ensureServers(["redis", "nginx", values.database], { say: console.error });
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, ${values.database}`);

for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
  const dir = mkdtempSync(join(tmpdir(), "stocklock-bench-"));
  const cleanUps = [() => rmSync(dir, { recursive: true, force: true })];
  const defer = (cleanUp) => cleanUps.unshift(cleanUp);
  try {
    const mysql = await startMysql({ dir: join(dir, "mysql"), flavor: values.database });
    defer(() => mysql.kill());
    await SUITES[name]({ dir, mysql, defer, against: values.against });
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
