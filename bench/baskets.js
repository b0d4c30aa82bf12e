// Baskets, beside a transaction of sorted conditional UPDATEs.
import { programOf } from "../dist/lab/strategies.js";
import { openCounter, PLENTY, skusOf } from "./counter.js";
import { checkOut } from "./load.js";
import { column, printTable, ratios, spread, takeTurns } from "./turns.js";

// Each # is the number of an item. The hot item sorts last, so the transaction keeps its row locked as briefly as it can.
const [SIZES, WIDE] = [
  { prefix: "size", items: 12 },
  { prefix: "wide", items: 1000 },
];
const HOT = "zhot";
const THREE = ["wide#", "wide#", "wide#"];

const LOADS = {
  drop: { title: "A drop: one of 12 sizes, and their shared item", ...SIZES, lines: ["size#", HOT], viaUses: true },
  mixed: { title: "One hot item and one of 1,000", ...WIDE, lines: ["wide#", HOT] },
  "three-zipf": { title: "Three of 1,000, Zipf", ...WIDE, mix: "zipf", lines: THREE },
  "three-even": { title: "Three of 1,000, evenly", ...WIDE, lines: THREE },
};

export async function baskets(context) {
  const loads = Object.keys(LOADS).filter(context.isWanted);
  if (loads.length === 0 && !context.isWanted("checkout")) return;
  const product = await openCounter(context);
  const rival = await openCounter(context, programOf("sql"));
  for (const shop of [product, rival]) await shop.stock([HOT], PLENTY);
  await product.prepare(SIZES);
  for (const sku of skusOf(SIZES)) await put(product, sku, { uses: [{ sku: HOT }] });

  for (const { title, viaUses, ...load } of loads.map((name) => LOADS[name])) {
    // stocklock is asked for the size alone, and finds the shared item itself.
    const asked = viaUses ? load.lines.slice(0, 1) : load.lines;
    const runs = await takeTurns({
      stocklock: () => product.sell({ ...load, lines: asked }),
      transaction: () => rival.sell(load),
    });
    const rows = Object.entries(runs).map(([name, own]) => [
      name,
      ...["rate", "p50", "p99"].map((field) => spread(column(own, field))),
      ...["rate", "p99"].map((field) => (own === runs.stocklock ? "" : spread(ratios(runs.stocklock, own, field)))),
    ]);
    printTable(title, ["Strategy", "Baskets/s", "p50 ms", "p99 ms", "stocklock's rate against it", "Its p99"], rows);
  }
  if (context.isWanted("checkout")) await wholeCheckout(product);
}

async function wholeCheckout(shop) {
  const load = { prefix: "pair", items: 12 };
  await put(shop, "sneaker", { unlimited: true, rules: { limitPerBuyer: 1 } });
  for (const sku of skusOf(load)) await put(shop, sku, { remaining: PLENTY, uses: [{ sku: "sneaker" }] });
  const { checkouts } = await takeTurns({ checkouts: () => checkOut(shop.url, load) });
  printTable(
    "A whole checkout: a hold on one of 12 sizes, with a buyer under a limit, then its confirmation",
    ["Checkouts/s", "p50 of a request, ms", "p99"],
    [["rate", "p50", "p99"].map((field) => spread(column(checkouts, field)))],
  );
}

async function put({ url, adminToken }, sku, body) {
  const headers = { authorization: `Bearer ${adminToken}`, "content-type": "application/json" };
  const response = await fetch(`${url}/items/${sku}`, { method: "PUT", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`Could not set up ${sku}: ${await response.text()}`);
}
