import { resolve } from "node:path";
import { openShop } from "../dist/lab/shop.js";
import { programOf } from "../dist/lab/strategies.js";
import { buy, CONNECTIONS } from "./load.js";

export const PLENTY = 1_000_000_000;

export const skusOf = ({ prefix, items = 1 }) => Array.from({ length: items }, (_, at) => prefix + (at + 1));

/** The nodes of another built checkout. */
export const checkout = (folder) => ({ script: resolve(folder, "dist/cli/main.js") });

/** A shop whose `sell` runs a load, and fails unless the stock in MySQL went down by what the buyers were told. */
export async function openCounter({ bench, defer }, options = programOf("stocklock")) {
  const shop = await openShop(bench, options);
  defer(() => shop.stop());
  const stocked = new Set();
  const told = new Map();

  async function prepare(load) {
    const { prefix, stock = PLENTY } = load;
    if (stock !== null && !stocked.has(prefix)) await shop.stock(skusOf(load), stock);
    stocked.add(prefix);
  }

  async function sell(load) {
    const { prefix, connections = CONNECTIONS, lines } = load;
    await prepare(load);
    const before = told.get(prefix) ?? { units: 0, unanswered: 0 };
    const run = await buy(shop.url, load);
    const perOrder = lines?.filter((sku) => sku.startsWith(prefix)).length ?? 1;
    const units = before.units + (run.statuses[200] ?? 0) * perOrder;
    // wrk hangs up on the requests that are under way at the end.
    const unanswered = before.unanswered + connections * perOrder;
    told.set(prefix, { units, unanswered });
    const taken = await shop.taken(skusOf(load), units);
    if (taken < units || taken > units + unanswered) throw new Error(`Buyers got ${units} units, and ${taken} left.`);
    return run;
  }
  return { ...shop, prepare, sell };
}
