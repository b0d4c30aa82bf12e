import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, test } from "vitest";
import { auditOf, clientsOf, sql, stocklock, tally, times } from "../support/client.js";
import { startTestStack } from "../support/stack.js";

let stack, api, nodes, redis;
beforeAll(async () => {
  stack = await startTestStack();
  ({ api, nodes } = clientsOf(stack));
  redis = new Redis(stack.redisUrl);
});
afterAll(async () => {
  redis?.disconnect();
  await stack?.stop();
});

/** Holds an item's lock until the nodes have queued all that `send` sends, so that it meets in one round a node. */
async function inOneRound(sku, count, send) {
  await redis.set(`lock:stock:${sku}`, "test", "PX", 30_000);
  const answers = times(count, send);
  const queued = async () =>
    (await times(3, (i) => nodes[i].metric("stocklock_queued_commands"))).reduce((a, b) => a + b);
  await expect.poll(queued).toBe(count);
  await redis.del(`lock:stock:${sku}`);
  return answers;
}

test("a bare POST sells one of the default item, and the order, the row and the ledger agree", async () => {
  await api.set("default", { remaining: 10 });
  const { status, body, headers } = await api.buy();

  expect(status).toBe(200);
  expect(body).toEqual({
    orderId: expect.any(String),
    status: "confirmed",
    lines: [{ sku: "default", quantity: 1, cancelledQuantity: 0 }],
    sku: "default",
    quantity: 1,
    cancelledQuantity: 0,
    holdId: null,
    remaining: 9,
    buyer: null,
    reference: null,
    node: headers.get("x-served-by"),
    createdAt: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
  });
  expect(Math.abs(Date.parse(body.createdAt) - Date.now())).toBeLessThan(60_000);
  expect((await api.get(`/orders/${body.orderId}`)).body).toMatchObject(body);
  expect(await sql(stack.mysqlUrl, "SELECT num FROM lock_test WHERE sku = 'default'")).toEqual([{ num: 9 }]);
  expect(await api.item("default")).toMatchObject({ sku: "default", remaining: 9, held: 0, sold: 1 });
  expect(await api.ledger("default")).toMatchObject([
    { seq: 1, type: "set", delta: 10, balance: 10 },
    { seq: 2, type: "sale", delta: -1, balance: 9, orderId: body.orderId, fence: expect.any(Number) },
  ]);
});

test.each([
  ["in one round", () => 0],
  ["on two nodes", (index) => index],
])("stock 3 and two buyers of 2 %s: one order, and the last one can be bought", async (_, nodeOf) => {
  const sku = await api.newItem(3);
  const answers = await inOneRound(sku, 2, (index) => nodes[nodeOf(index)].buy({ sku, quantity: 2 }));

  expect(tally(answers)).toEqual({ 200: 1, sold_out: 1 });
  expect(answers.find((answer) => answer.status === 409).body.remaining).toBe(1);
  expect((await api.buy({ sku })).body.remaining).toBe(0);
});

test("as many requests as stock, all at once: all succeed", async () => {
  const sku = await api.newItem(300);
  const answers = await times(300, () => api.buy({ sku }));

  expect(tally(answers)).toEqual({ 200: 300 });
  expect(new Set(answers.map(({ body }) => body.remaining)).size).toBe(300);
  expect(new Set(answers.map(({ body }) => body.node)).size).toBe(3);
});

test("one key on three nodes at once, and again after the sell-out: one order, the same answer", async () => {
  const [sku, key] = [await api.newItem(1), randomUUID()];
  const answers = await inOneRound(sku, 6, (index) => nodes[index % 3].buy({ sku }, key));
  expect((await api.buy({ sku })).body.code).toBe("sold_out");
  answers.push(await api.buy({ sku, quantity: "1" }, `"${key}"`));

  for (const answer of answers) expect(answer).toMatchObject({ status: 200, body: answers[0].body });
  expect(answers.filter(({ headers }) => headers.get("idempotent-replayed") !== "true")).toHaveLength(1);
  expect(await api.item(sku)).toMatchObject({ remaining: 0, sold: 1 });
});

test("one key on several items at once, or on another route: only one request gets it", async () => {
  const [skus, key] = [await times(6, () => api.newItem(5)), randomUUID()];
  const answers = await times(6, (index) => nodes[index % 3].buy({ sku: skus[index] }, key));

  expect(tally(answers)).toEqual({ 200: 1, idempotency_key_reused: 5 });
  expect((await api.restock(skus[0], 1, key)).status).toBe(422);
});

test("a refusal is not remembered: its key buys after a restock", async () => {
  const [sku, key] = [await api.newItem(0), randomUUID()];
  expect((await api.buy({ sku }, key)).status).toBe(409);
  await api.restock(sku, 1);
  expect((await api.buy({ sku }, key)).status).toBe(200);
});

test("a keyless write gets a key that replays it", async () => {
  const sku = await api.newItem(5);
  for (const door of [api, nodes[0]]) {
    const first = await door.buy({ sku });
    expect((await nodes[1].buy({ sku }, first.headers.get("idempotency-key"))).body).toEqual(first.body);
  }
});

test("a restock that races with sales and is retried erases no sale, and is added once", async () => {
  const [sku, key] = [await api.newItem(100), randomUUID()];
  await times(100, (index) => (index % 10 === 5 ? api.restock(sku, 50, key) : api.buy({ sku })));
  expect(await api.item(sku)).toMatchObject({ remaining: 60, sold: 90 });
});

test("a PUT that changed nothing is retried after 40 sales: the 40 stay sold", async () => {
  const [sku, key] = [await api.newItem(100), randomUUID()];
  const first = await api.set(sku, { remaining: 100 }, key);
  await times(40, () => api.buy({ sku }));

  expect((await api.set(sku, { remaining: 100 }, key)).body).toEqual(first.body);
  expect(await api.item(sku)).toMatchObject({ remaining: 60, sold: 40 });
});

test("bad commands in a round do not spoil the others", async () => {
  const [sku, used] = [await api.newItem(10), randomUUID()];
  await nodes[0].buy({ sku }, used); // A node that has just sold an item refuses nothing before it has the lock.
  const sends = [
    () => nodes[0].buy({ sku, buyer: "😀".repeat(128), reference: `'"\\; DROP TABLE lock_test; --` }),
    () => nodes[0].buy({ sku, quantity: 2 }, used),
    () => nodes[0].set(sku, { remaining: 1, expectedRemaining: 77 }),
    () => nodes[0].restock(sku, -500),
    () => nodes[0].buy({ sku }),
  ];
  const answers = await inOneRound(sku, sends.length, (index) => sends[index]());

  expect(answers.map(({ status, body }) => body.code ?? status)).toEqual([
    200,
    "idempotency_key_reused",
    "stock_changed",
    "sold_out",
    200,
  ]);
  expect((await api.get(`/orders/${answers[0].body.orderId}`)).body).toMatchObject(answers[0].body);
});

test("a caller who hangs up while waiting buys nothing", async () => {
  const [sku, hangUp] = [await api.newItem(5), new AbortController()];
  await redis.set(`lock:stock:${sku}`, "test", "PX", 30_000);
  const request = fetch(`${stack.nodes[0].url}/stock/decrement?sku=${sku}`, { method: "POST", signal: hangUp.signal });
  await expect.poll(() => nodes[0].metric("stocklock_queued_commands")).toBe(1);
  hangUp.abort();
  await expect(request).rejects.toThrow();
  await nodes[0].item(sku);
  await redis.del(`lock:stock:${sku}`);

  expect((await nodes[0].buy({ sku })).body.remaining).toBe(4);
});

test("sold-out and unknown items are refused without Redis", async () => {
  const sku = await api.newItem(0);
  // A lock is taken by a script. A plain SET is only a node's regular check of Redis.
  const scripts = async () => (await redis.info("commandstats")).match(/cmdstat_eval\w*:calls=\d+/g);
  await expect.poll(() => redis.exists(`lock:stock:${sku}`)).toBe(0);
  const before = await scripts();
  const answers = await times(100, (index) => api.buy({ sku: index % 2 ? sku : `nothing-${index}` }));

  expect(tally(answers)).toEqual({ sold_out: 50, unknown_item: 50 });
  expect(await scripts()).toEqual(before);
});

test("an UPDATE by hand is a pending adjustment, and the next round books it", async () => {
  const sku = await api.newItem(0);
  await api.buy({ sku });
  await sql(stack.mysqlUrl, "UPDATE lock_test SET num = 500 WHERE sku = ?", [sku]);
  expect(await auditOf(stack.mysqlUrl)).toMatchObject({
    sound: true,
    adjustments: [{ sku, delta: 500, status: "pending" }],
  });

  expect((await api.buy({ sku })).body.remaining).toBe(499);
  expect(await auditOf(stack.mysqlUrl)).toMatchObject({
    sound: true,
    adjustments: [{ sku, delta: 500, status: "booked" }],
  });
  await expect(sql(stack.mysqlUrl, "UPDATE lock_test SET num = -1 WHERE sku = ?", [sku])).rejects.toThrow(
    "num_in_range",
  );
});

test("UPDATEs by hand in mid-sale are never overwritten", async () => {
  const sku = await api.newItem(1000);
  const add = () => sql(stack.mysqlUrl, "UPDATE lock_test SET num = num + 7 WHERE sku = ?", [sku]);
  await times(10, async (index) => {
    for (let turn = 0; turn < 20; turn++) await (index < 2 ? add() : api.buy({ sku }));
  });
  expect(await api.item(sku)).toMatchObject({ remaining: 1000 + 40 * 7 - 160, sold: 160 });
});

test("a, A and á are different items and different keys, and 10^15 is exact", async () => {
  for (const [index, name] of ["a", "A", "á"].entries()) {
    expect((await api.set(name, { remaining: 10 ** 15 - index }, name)).status).toBe(200);
  }
  expect((await api.buy({ sku: " a\u0301 " })).body).toMatchObject({ sku: "á", remaining: 10 ** 15 - 3 });
  expect((await api.restock("a", 1)).body.code).toBe("invalid_request");
});

test("lists come in pages, in order and without gaps", async () => {
  const sku = await api.newItem(9);
  await times(9, () => api.buy({ sku }));
  async function walk(path, field) {
    const rows = [];
    for (let after = ""; after !== null; ) {
      const { body } = await api.get(`${path}?limit=5${after && `&after=${encodeURIComponent(after)}`}`);
      rows.push(...body[field]);
      after = body.next;
    }
    return rows;
  }
  expect((await walk(`/items/${sku}/ledger`, "entries")).map(({ seq }) => seq)).toEqual([
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
  ]);
  const stored = await sql(stack.mysqlUrl, "SELECT sku FROM lock_test ORDER BY sku");
  expect((await walk("/items", "items")).map((item) => item.sku)).toEqual(stored.map((row) => row.sku));
});

test("the command line sets, adds and shows stock through the same ledger", async () => {
  const run = (...args) => stocklock(["stock", ...args], { MYSQL_URL: stack.mysqlUrl, REDIS_URL: stack.redisUrl });
  await run("set", "40", "--sku", "靴");
  await times(2, () => run("add", "-5", "--sku", "靴", "--key", "write-off"));

  expect((await run("show", "--sku", "靴")).stdout).toMatch(/靴\W+35\b/);
  expect(await api.ledger("靴")).toMatchObject([{ delta: 40, node: "cli", fence: expect.any(Number) }, { delta: -5 }]);
  expect(await run("add", "1,000")).toMatchObject({ code: 1, stderr: expect.stringContaining("whole number") });
  expect(await run("show", "--sku", "nope")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no item "nope"'),
  });
});
