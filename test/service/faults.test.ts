import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { createConnection } from "mysql2/promise";
import { afterAll, beforeAll, expect, test } from "vitest";
import { auditOf, clientsOf, sql, times } from "../support/client.js";
import { startTestStack } from "../support/stack.js";

const STOCK = 1_000_000;

let stack, api, nodes, redis;
beforeAll(async () => {
  stack = await startTestStack({ ownMysql: true, env: { LOCK_TTL_MS: "600" } });
  ({ api, nodes } = clientsOf(stack));
  redis = new Redis(stack.redisUrl).on("error", () => {});
});
afterAll(async () => {
  redis?.disconnect();
  await stack?.stop();
});

/** Injects a fault while 30 buyers buy, each repeating a 503 with its key. Then holds their record against MySQL. */
async function underLoad(fault) {
  const sku = await api.newItem(STOCK);
  const [orders, refusals] = [[], []];
  let buying = true;
  const crowd = times(30, async () => {
    for (let key = randomUUID(), settled = true; buying || !settled; ) {
      const { status, body } = await api.buy({ sku }, key);
      settled = status !== 503;
      (status === 200 ? orders : refusals).push(body.orderId ?? body.code);
      if (settled) key = randomUUID();
    }
  });
  const moreSales = (from = orders.length) => expect.poll(() => orders.length).toBeGreaterThan(from + 100);
  try {
    await moreSales();
    await fault({ sku, moreSales, refusals });
    await moreSales();
  } finally {
    buying = false;
  }
  await crowd;

  const stored = await sql(stack.mysqlUrl, "SELECT order_id FROM stock_ledger WHERE sku = ? AND seq > 1", [sku]);
  expect(stored.map((row) => row.order_id).sort()).toEqual(orders.sort());
  expect((await api.item(sku)).remaining).toBe(STOCK - orders.length);
  expect(refusals).not.toContain("sold_out");
  expect((await auditOf(stack.mysqlUrl)).code).toBe(0);
  return refusals;
}

/** Freezes a node at a moment when it has the lock, which shows in the holder no longer changing. */
async function freezeHolder(node, sku) {
  await expect
    .poll(
      async () => {
        node.freeze();
        const holder = await redis.get(`lock:stock:${sku}`);
        await redis.blpop("nothing", 0.25);
        if (holder && holder === (await redis.get(`lock:stock:${sku}`))) return true;
        node.thaw();
      },
      { interval: 20 },
    )
    .toBe(true);
}

test("the holder is killed: the others go on, and no request fails", async () => {
  const refusals = await underLoad(async ({ sku, moreSales }) => {
    await freezeHolder(stack.nodes[0], sku);
    await stack.nodes[0].kill();
    await moreSales();
    await stack.nodes[0].start();
  });
  expect(refusals).toEqual([]);
});

test("the holder is frozen past its lease: the others go on, and it does no harm when it wakes", async () => {
  await underLoad(async ({ sku, moreSales }) => {
    await freezeHolder(stack.nodes[1], sku);
    await moreSales();
    stack.nodes[1].thaw();
  });
});

test("Redis is flushed again and again: nothing is lost", async () => {
  await underLoad(async ({ moreSales }) => {
    for (let flushes = 0; flushes < 5; flushes++)
      await Promise.all([redis.flushall(), redis.script("FLUSH"), moreSales()]);
  });
});

test("Redis is killed and restarted: selling resumes", async () => {
  await underLoad(async () => {
    await stack.redis.servers[0].kill();
    await expect.poll(async () => (await api.get("/actuator/health")).status).toBe(503);
    await stack.redis.servers[0].start();
  });
});

test("MySQL is killed: every acknowledged order is there when it returns", async () => {
  await underLoad(async ({ refusals }) => {
    await stack.mysql.kill();
    await expect.poll(() => refusals).toContain("unavailable");
    await stack.mysql.start();
  });
});

test("a node is killed between commit and answer: nginx's retry returns that order", async () => {
  const sku = await api.newItem(1);
  const person = await createConnection(stack.mysqlUrl);
  await person.query("LOCK TABLES stock_ledger READ");
  const answer = api.buy({ sku });
  const waitingWrites = "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for table%'";
  await expect.poll(() => sql(stack.mysqlUrl, waitingWrites), { interval: 5 }).toHaveLength(1);
  const queued = await times(3, (index) => nodes[index].metric("stocklock_queued_commands"));
  const victim = stack.nodes[queued.indexOf(1)];
  victim.freeze();
  await person.end();
  await expect.poll(() => sql(stack.mysqlUrl, "SELECT num FROM lock_test WHERE sku = ?", [sku])).toEqual([{ num: 0 }]);
  await victim.kill();

  const { status, body, headers } = await answer;
  expect([status, body.node, headers.get("idempotent-replayed")]).toEqual([200, victim.name, "true"]);
  await victim.start();
});
