import { type Rival, readStock, type Servers } from "./rival.js";

const WRITE_BEHIND_MS = 500;

/** Gives 1 for a sale, 0 for too few left, and -1 if the stock is not in Redis. */
const TAKE = `
local num = tonumber(redis.call('GET', KEYS[1]))
if not num then return -1 end
if num < tonumber(ARGV[1]) then return 0 end
redis.call('DECRBY', KEYS[1], ARGV[1])
return 1`;

/** The stock lives in Redis, and MySQL is told afterwards. It is the fastest, and acknowledges what is not on disk. */
export function redisStock({ mysql, redis }: Servers): Rival {
  const changed = new Set<string>();
  const keyOf = (sku: string): string => `stock:${sku}`;
  redis.defineCommand("take", { lua: TAKE, numberOfKeys: 1 });
  const scripted = redis as typeof redis & { take(key: string, quantity: number): Promise<number> };

  async function writeBehind(sku: string): Promise<void> {
    const num = await redis.get(keyOf(sku));
    // Another node may have written a later, lower number.
    if (num !== null)
      await mysql.execute("UPDATE lock_test SET num = LEAST(num, CAST(? AS SIGNED)) WHERE sku = ?", [num, sku]);
  }

  setTimeout(async function flush() {
    const skus = [...changed];
    changed.clear();
    await Promise.all(skus.map((sku) => writeBehind(sku).catch(() => changed.add(sku))));
    setTimeout(flush, WRITE_BEHIND_MS);
  }, WRITE_BEHIND_MS);

  const sell: Rival["sell"] = async (sku, quantity) => {
    const taken = await scripted.take(keyOf(sku), quantity);
    if (taken === 1) changed.add(sku);
    if (taken >= 0) return taken === 1 ? "sold" : "sold_out";
    const num = await readStock(mysql, sku);
    if (num === undefined) return "unknown_item";
    await redis.set(keyOf(sku), num, "NX");
    return sell(sku, quantity);
  };
  return { sell, restocked: async (sku) => redis.set(keyOf(sku), (await readStock(mysql, sku)) ?? 0) };
}
