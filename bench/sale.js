// The product beside the lab's rivals, load by load.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { barCharts } from "../dist/lab/chart.js";
import { openShop } from "../dist/lab/shop.js";
import { programOf } from "../dist/lab/strategies.js";
import { checkout, openCounter } from "./counter.js";
import { buy } from "./load.js";
import { column, median, printTable, ratios, spread, takeTurns } from "./turns.js";

const [EMPTY, TUNED] = ["empty handler", "empty handler, tuned"];
const [WATCHED, OTHER] = ["stocklock, watched", "the other checkout"];
const NODES_RECORD_MS = 9000;

const LOADS = {
  hot: { title: "One hot item", prefix: "hot", rivals: ["spin", "sql", "redis-stock", EMPTY, TUNED] },
  even: { title: "1,000 items, evenly", prefix: "wide", items: 1000, rivals: ["sql", "redis-stock"] },
  zipf: { title: "1,000 items, Zipf", prefix: "wide", items: 1000, mix: "zipf", rivals: ["sql", "redis-stock"] },
  gone: { title: "Sold out", prefix: "gone", stock: 0, expected: [409], rivals: [EMPTY, TUNED] },
  unknown: { title: "Unknown SKUs", prefix: "no", items: 10_000, stock: null, expected: [404], rivals: [EMPTY, TUNED] },
  alone: { title: "One client", prefix: "alone", connections: 1, rivals: ["sql", "redis-stock"] },
  dashboard: { title: "One hot item, with the dashboard open", prefix: "hot", rivals: [WATCHED] },
};

export async function sale(context) {
  const { against, chart, isWanted } = context;
  const loads = Object.keys(LOADS).filter(isWanted);
  const counters = {};
  const open = {
    [EMPTY]: () => emptyHandler(context, []),
    [TUNED]: () => emptyHandler(context, ["tuned"]),
    [WATCHED]: () => watched(counters.stocklock),
    [OTHER]: () => openCounter(context, checkout(against)),
  };
  const panels = [];

  for (const { title, rivals, ...load } of loads.map((name) => LOADS[name])) {
    const names = ["stocklock", ...rivals, ...(against ? [OTHER] : [])];
    for (const name of names) counters[name] ??= await (open[name]?.() ?? openCounter(context, programOf(name)));
    const runs = await takeTurns(Object.fromEntries(names.map((name) => [name, () => counters[name].sell(load)])));

    const rows = names.map((name) => [
      name,
      ...["rate", "p50", "p99"].map((field) => spread(column(runs[name], field))),
      name === "stocklock" ? "" : spread(ratios(runs.stocklock, runs[name], "rate")),
    ]);
    printTable(title, ["Strategy", "Answers/s", "p50 ms", "p99 ms", "stocklock's rate against it"], rows);
    const bars = names.map((label) => ({ label, value: median(column(runs[label], "rate")) }));
    panels.push({ title: `${title}: answers a second`, bars });
  }
  if (chart) writeFileSync(chart, barCharts(panels.slice(0, 2)));
}

async function emptyHandler({ bench, defer }, args) {
  const shop = await openShop(bench, { script: fileURLToPath(new URL("nothing.js", import.meta.url)), args });
  defer(() => shop.stop());
  return { sell: (load) => buy(shop.url, { ...load, expected: [200] }) };
}

/** Asks what the page asks, as often. A browser on this machine would measure the browser. */
function watched({ url, adminToken, sell }) {
  const get = (path) => fetch(url + path, { headers: { authorization: `Bearer ${adminToken}` } }).then((r) => r.json());
  async function look() {
    const { items } = await get("/dashboard/state?sku=hot1");
    if (items?.[0]) await get(`/items/hot1/ledger?after=${Math.max(0, items[0].version - 5)}&limit=5`);
  }
  return {
    async sell(load) {
      await look();
      const looking = setInterval(look, 1000);
      const run = await sell(load).finally(() => clearInterval(looking));
      await sleep(NODES_RECORD_MS); // So that the next turn is an unwatched one.
      return run;
    },
  };
}
