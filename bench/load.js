import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const SCRIPT = fileURLToPath(new URL("buy.lua", import.meta.url));

export const CONNECTIONS = 200;
const SECONDS = Number(process.env.BENCH_SECONDS ?? 3);

/** Buys with wrk from the items `${prefix}1` to `${prefix}${items}`. Any answer but the `expected` ones is a failure. */
export async function buy(url, options) {
  const { prefix, items = 1, mix = "even", seconds = SECONDS, connections = CONNECTIONS, expected = [200] } = options;
  const load = ["-t1", `-c${connections}`, `-d${seconds}s`, "--timeout", "30s", "-s", SCRIPT];
  const target = [`${url}/stock/decrement?sku=${prefix}`, "--", randomUUID(), String(items), mix];
  const { stdout } = await promisify(execFile)("wrk", [...load, ...target]).catch((error) => {
    throw error.code === "ENOENT" ? new Error("The benchmark needs wrk on PATH.") : error;
  });
  const result = JSON.parse(stdout.slice(stdout.indexOf('{"seconds"')));
  if (result.broken > 0 || Object.keys(result.statuses).some((status) => !expected.includes(Number(status)))) {
    throw new Error(`Some requests failed: ${JSON.stringify(result)}`);
  }
  return { ...result, rate: (result.statuses[expected[0]] ?? 0) / result.seconds };
}
