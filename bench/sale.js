// The product beside the lab's rivals, load by load.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { barCharts } from "../dist/lab/chart.js";
import { openShop } from "../dist/lab/shop.js";
import { programOf } from "../dist/lab/strategies.js";
import { checkout, openCounter } from "./counter.js";
import { buy } from "./load.js";
import { column, median, printTable, ratios, spread, takeTurns } from "./turns.js";

const [NOTHING, WATCHED, OTHER] = ["empty handler", "stocklock, dashboard open", "the other checkout"];

const LOADS = {
  hot: { title: "One hot item", prefix: "hot", rivals: ["spin", "sql", "redis-stock", NOTHING] },
  even: { title: "1,000 items, evenly", prefix: "wide", items: 1000, rivals: ["sql", "redis-stock"] },
  zipf: { title: "1,000 items, Zipf", prefix: "wide", items: 1000, mix: "zipf", rivals: ["sql", "redis-stock"] },
  gone: { title: "Sold out", prefix: "gone", stock: 0, expected: [409], rivals: ["sql", NOTHING] },
  unknown: {
    title: "Unknown SKUs",
    prefix: "no",
    items: 100_000,
    stock: null,
    expected: [404],
    rivals: ["sql", NOTHING],
  },
  alone: { title: "One client", prefix: "alone", connections: 1, rivals: ["sql", "redis-stock"] },
  // Last, since the nodes go on recording for a while after a look.
  dashboard: { title: "One hot item, watched", prefix: "hot", rivals: [WATCHED] },
};

export async function sale(context) {
  const { bench, defer, against, chart, isWanted } = context;
  const loads = Object.keys(LOADS).filter(isWanted);
  const open = {
    async [NOTHING]() {
      const shop = await openShop(bench, { script: fileURLToPath(new URL("nothing.js", import.meta.url)) });
      defer(() => shop.stop());
      return { sell: (load) => buy(shop.url, { ...load, expected: [200] }) };
    },
    [WATCHED]: async () => watched(await openCounter(context)),
    [OTHER]: () => openCounter(context, checkout(against)),
  };
  const counters = {};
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
      return sell(load).finally(() => clearInterval(looking));
    },
  };
}
