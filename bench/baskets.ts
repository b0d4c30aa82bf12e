// Baskets, beside a transaction of sorted conditional UPDATEs.
import { programOf } from "../src/lab/strategies.js";
import { type Context, wanted } from "./context.js";
import { cells, printTable, ratio } from "./figures.js";
import { checkOut, type Load } from "./load.js";
import { openStockedShop, PLENTY, type StockedShop, skusOf } from "./stocked-shop.js";
import { takeTurns } from "./turns.js";

// Each # is the number of an item. The hot item sorts last, so the transaction keeps its row locked as briefly as it can.
const [SIZES, WIDE] = [
  { prefix: "size", items: 12 },
  { prefix: "wide", items: 1000 },
];
const HOT = "zhot";
const THREE = ["wide#", "wide#", "wide#"];

const LOADS: Record<string, Load & { title: string; lines: string[]; viaUses?: boolean }> = {
  drop: { title: "A drop: one of 12 sizes, and their shared item", ...SIZES, lines: ["size#", HOT], viaUses: true },
  mixed: { title: "One hot item and one of 1,000", ...WIDE, lines: ["wide#", HOT] },
  "three-zipf": { title: "Three of 1,000, Zipf", ...WIDE, mix: "zipf", lines: THREE },
  "three-even": { title: "Three of 1,000, evenly", ...WIDE, lines: THREE },
};

export async function baskets(context: Context): Promise<void> {
  const loads = wanted(context, LOADS);
  if (loads.length === 0 && !context.isWanted("checkout")) return;
  const product = await context.usualShop();
  const rival = await openStockedShop(context, programOf("sql"));
  for (const shop of [product, rival]) await shop.stock([HOT], PLENTY);
  await product.prepare(SIZES);
  for (const sku of skusOf(SIZES)) await put(product, sku, { uses: [{ sku: HOT }] });

  for (const { title, viaUses, ...load } of loads) {
    // stocklock is asked for the size alone, and finds the shared item itself.
    const asked = viaUses ? load.lines.slice(0, 1) : load.lines;
    const results = await takeTurns({
      stocklock: () => product.sell({ ...load, lines: asked }),
      transaction: () => rival.sell(load),
    });
    const [own] = results;
    const rows = results.map(({ name, runs }) => [
      name,
      ...cells(runs, "rate", "p50", "p99"),
      ratio(own.runs, runs, "rate"),
      ratio(own.runs, runs, "p99"),
    ]);
    printTable(
      title,
      ["Strategy", "Baskets/s", "p50 ms", "p99 ms", "stocklock's rate compared with it", "Its p99"],
      rows,
    );
  }
  if (context.isWanted("checkout")) await wholeCheckout(product);
}

async function wholeCheckout(shop: StockedShop): Promise<void> {
  const load = { prefix: "pair", items: 12 };
  await put(shop, "sneaker", { unlimited: true, rules: { limitPerBuyer: 1 } });
  for (const sku of skusOf(load)) await put(shop, sku, { remaining: PLENTY, uses: [{ sku: "sneaker" }] });
  const [{ runs }] = await takeTurns({ checkouts: () => checkOut(shop.url, load) });
  printTable(
    "A whole checkout: a hold on one of 12 sizes, with a buyer under a limit, then its confirmation",
    ["Checkouts/s", "p50 of a request, ms", "p99"],
    [cells(runs, "rate", "p50", "p99")],
  );
}

async function put({ url, adminToken }: StockedShop, sku: string, body: object): Promise<void> {
  const headers = { authorization: `Bearer ${adminToken}`, "content-type": "application/json" };
  const response = await fetch(`${url}/items/${sku}`, { method: "PUT", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`Could not set up ${sku}: ${await response.text()}`);
}
