import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../src/stack/files.js";
import { freePorts } from "../../src/stack/ports.js";
import { descendants, run, stillRunning } from "../stack/processes.js";
import { client, stocklock } from "../support/client.js";
import { tempDir } from "../support/stack.js";

const SLOW = { timeout: 180_000 };
// Nothing listens there, so a lab that used them would fail.
const env = { ...process.env, MYSQL_URL: "mysql://nobody@127.0.0.1:1/shop", REDIS_URL: "redis://127.0.0.1:1" };

test("compare shows who oversells, draws it, and leaves nothing behind", SLOW, async () => {
  const [cwd, TMPDIR] = [tempDir(), tempDir()];
  const sale = "compare --stock 200 --requests 300 --connections 30 --json --chart sale.svg".split(" ");
  const { code, stdout } = await stocklock(sale, { ...env, TMPDIR }, cwd);
  expect(code).toBe(0);

  const [none, local, ...sound] = JSON.parse(stdout);
  for (const result of [none, local]) expect(result.oversold).toBeGreaterThan(0);
  const exact = { acknowledged: 200, taken: 200, soldOut: 100, oversold: 0, failed: 0 };
  expect(sound).toMatchObject(["spin", "sql", "redis-stock", "stocklock"].map((strategy) => ({ strategy, ...exact })));
  expect(readFileSync(join(cwd, "sale.svg"), "utf8")).toMatch(/^<svg.*redis-stock/s);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test.for([
  ["spin", "holder-frozen"],
  ["redis-stock", "redis-restarted"],
])("the checker can fail: %s oversells in the drill %s", SLOW, async ([strategy, name]) => {
  const { code, stdout } = await stocklock(["drill", name, "--strategy", strategy, "--json"], env);
  const [result] = JSON.parse(stdout);
  expect([code, result]).toMatchObject([1, { name, passed: false, stallMs: expect.any(Number) }]);
  expect(result.oversold).toBeGreaterThan(0);
});

test.for([
  [["drill", "earthquake"], /no drill "earthquake".*holder-killed/s],
  [["drill", "redlock-minority", "--strategy", "sql"], /only stocklock has/],
  [["compare", "--strategy", "sql,fast"], /no strategy "fast"/],
  [["compare", "--chart", "."], /--chart/],
  [["compare", "--requests", "0"], /--requests/],
  [["compare", "--chart", "no/such/folder.svg"], /--chart/],
])("%j is refused before anything starts", async ([args, message]) => {
  expect(await stocklock(args, env)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test("Ctrl-C while the lab starts its database leaves no process and no folder", async () => {
  const TMPDIR = tempDir();
  const lab = run(process.execPath, [packageFile("dist/cli/main.js"), "compare"], { cwd: tempDir(), env: { TMPDIR } });
  await expect.poll(() => readdirSync(TMPDIR, { recursive: true }).length).toBeGreaterThan(10);
  const servers = descendants(lab.pid);
  process.kill(lab.pid, "SIGINT");
  expect(await lab.exited).toBe(130);
  await expect.poll(() => stillRunning(servers)).toEqual([]);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test("up --strategy sells with a warning, and leaves the data folder alone", SLOW, async () => {
  const cwd = tempDir();
  const [port, ...nodePorts] = await freePorts(4);
  const flags = ["--strategy", "none", "--port", String(port), "--node-ports", nodePorts.join()];
  const up = run(process.execPath, [packageFile("dist/cli/main.js"), "up", ...flags], { cwd, env });
  await up.printed(/WARNING.*may oversell/s);
  const api = client(`http://127.0.0.1:${port}`);
  expect((await api.buy()).body).toHaveProperty("orderId"); // The JMeter plan looks for it.
  expect(await api.item("default")).toMatchObject({ remaining: 999 });
  process.kill(up.pid, "SIGINT");
  expect(await up.exited).toBe(0);
  expect(readdirSync(cwd)).toEqual([]);
});
