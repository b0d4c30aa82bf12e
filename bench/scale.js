// How the rate and the round size move with the number of nodes, and with the distance to Redis and MySQL.
import { join } from "node:path";
import { metric } from "../dist/lab/drills/drill.js";
import { startProxy } from "../dist/stack/proxy.js";
import { startRedis } from "../dist/stack/redis.js";
import { openCounter } from "./counter.js";
import { column, printTable, ratios, spread, takeTurns } from "./turns.js";

export async function scale(context) {
  if (context.isWanted("nodes")) {
    const contenders = {};
    for (const nodeCount of [3, 1, 9]) {
      const counter = await openCounter(context, { nodeCount });
      contenders[`${nodeCount} in all`] = () => sellAndCount(counter);
    }
    report("One hot item, by nodes", await takeTurns(contenders));
  }
  if (context.isWanted("delay")) {
    const { counter, proxies } = await behindProxies(context);
    const delayedBy = (ms) => () => {
      for (const proxy of proxies) proxy.delay(ms);
      return sellAndCount(counter);
    };
    const contenders = Object.fromEntries([0, 1, 5].map((ms) => [`${ms} ms`, delayedBy(ms)]));
    report("One hot item, by the time added to each round trip", await takeTurns(contenders));
  }
}

async function behindProxies({ bench, defer }) {
  const redis = await startRedis({ dir: join(bench.dir, "far-redis") });
  const proxies = [await startProxy(redis.port), await startProxy(bench.mysql.port)];
  defer(() => Promise.all([redis.stop(), ...proxies.map((proxy) => proxy.close())]));
  const createDatabase = async (name) => proxies[1].inFrontOf(await bench.mysql.createDatabase(name));
  const far = { ...bench, mysql: { createDatabase } };
  return { proxies, counter: await openCounter({ bench: far, defer }, { redisUrl: proxies[0].inFrontOf(redis.url) }) };
}

async function sellAndCount({ nodes, sell }) {
  const total = async (name) => (await Promise.all(nodes.map((node) => metric(node, name)))).reduce((a, b) => a + b);
  const [commands, rounds] = [await total("round_size_sum"), await total("round_size_count")];
  const run = await sell({ prefix: "hot" });
  const roundSize = ((await total("round_size_sum")) - commands) / ((await total("round_size_count")) - rounds);
  return { ...run, roundSize };
}

function report(title, runs) {
  const [usual] = Object.values(runs);
  const rows = Object.entries(runs).map(([name, own]) => [
    name,
    ...["rate", "roundSize", "p99"].map((field) => spread(column(own, field))),
    spread(ratios(own, usual, "rate")),
  ]);
  printTable(title, ["", "Orders/s", "Round size", "p99 ms", "Ratio"], rows);
}
