import { resolve } from "node:path";
import { openShop } from "../dist/lab/shop.js";
import { programOf } from "../dist/lab/strategies.js";
import { buy, CONNECTIONS } from "./load.js";

const PLENTY = 1_000_000_000;

export const skusOf = ({ prefix, items = 1 }) => Array.from({ length: items }, (_, at) => prefix + (at + 1));

/** The nodes of another built checkout. */
export const checkout = (folder) => ({ script: resolve(folder, "dist/cli/main.js") });

/** A shop whose `sell` runs a load, and fails unless the stock in MySQL went down by what the buyers were told. */
export async function openCounter({ bench, defer }, options = programOf("stocklock")) {
  const shop = await openShop(bench, options);
  defer(() => shop.stop());
  const stocked = new Set();
  const told = new Map();

  async function sell(load) {
    const { prefix, stock = PLENTY, connections = CONNECTIONS } = load;
    const skus = skusOf(load);
    if (stock !== null && !stocked.has(prefix)) await shop.stock(skus, stock);
    stocked.add(prefix);
    const before = told.get(prefix) ?? { orders: 0, unanswered: 0 };
    const run = await buy(shop.url, load);
    // wrk hangs up on the requests that are under way at the end.
    const [orders, unanswered] = [before.orders + (run.statuses[200] ?? 0), before.unanswered + connections];
    told.set(prefix, { orders, unanswered });
    const taken = await shop.taken(skus, orders);
    if (taken < orders || taken > orders + unanswered) throw new Error(`${orders} orders took ${taken} units.`);
    return run;
  }
  return { ...shop, sell };
}
