import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { startNodeProcess } from "../../src/stack/node.js";
import { auditOf, clientsOf, sql, times } from "../support/client.js";
import { buildRelease } from "../support/release.js";
import { startTestStack, tempDir } from "../support/stack.js";

const RELEASE = "8dc4d0c";
const RULES = { limitPerBuyer: 4, opensAt: "2020-01-01T00:00:00Z", closesAt: "2999-01-01T00:00:00+01:00" };

/** Makes every kind of write that the release knows, and keeps each request with its first answer. */
function recordingShop(api) {
  const writes = [];
  async function write(method, path, body?) {
    const request = [method, path, body, { "idempotency-key": randomUUID() }];
    const answer = await api.call(...request);
    expect(answer.status, `${method} ${path}: ${JSON.stringify(answer.body)}`).toBeLessThan(300);
    writes.push({ request, answer, node: answer.headers.get("x-served-by") });
    return answer.body;
  }

  async function serveOneBuyer() {
    const buyer = `Zoë ${randomUUID()}`;
    await write("POST", "/stock/decrement");
    const order = await write("POST", "/stock/decrement", { sku: "limited", quantity: 2, buyer, reference: "A-1" });
    await write("POST", `/orders/${order.orderId}/cancel`, { quantity: 1, restock: false });
    const paid = await write("POST", "/holds", { sku: "limited", quantity: 2, buyer, ttlSeconds: 300 });
    await write("POST", `/holds/${paid.holdId}/extend`, { ttlSeconds: 900 });
    const confirmed = await write("POST", `/holds/${paid.holdId}/confirm`);
    await write("POST", `/holds/${paid.holdId}/confirm`, { reacquire: true });
    const dropped = await write("POST", "/holds", { sku: "limited", buyer, reference: "A-2" });
    // Old and new nodes have each booked a part of this buyer's total.
    expect((await api.buy({ sku: "limited", buyer })).body).toMatchObject({ code: "limit_reached", allowance: 0 });
    await write("POST", `/holds/${dropped.holdId}/cancel`);
    await write("POST", `/orders/${confirmed.orderId}/cancel`);
    await write("POST", "/stock/decrement", { sku: "limited", quantity: 3, buyer });

    const item = `/items/${randomUUID()}`;
    await write("PUT", item, { remaining: 5, rules: RULES });
    await write("POST", `${item}/restock`, { quantity: -2 });
    await write("PUT", item, { remaining: 9, expectedRemaining: 3 });
    await write("PUT", `${item}/rules`, { limitPerBuyer: 1, opensAt: null });
  }
  return { writes, write, serveOneBuyer };
}

async function expectReplays(writes, node, expectSameBody) {
  const waiting = [...writes];
  await times(20, async () => {
    for (let write = waiting.pop(); write; write = waiting.pop()) {
      const { status, headers, body } = await node.call(...write.request);
      const what = `${JSON.stringify(write.request)}, first answered by ${write.node}`;
      expect([status, headers.get("idempotent-replayed")], what).toEqual([write.answer.status, "true"]);
      expectSameBody(body, write.answer.body, what);
    }
  });
}

const withNewFieldsAtMost = (replay, first, what) => expect(replay, what).toMatchObject(first);

function withoutNewFieldsAtMost(replay, first, what) {
  expect(replay, what).toHaveProperty("sku");
  expect(first, what).toMatchObject(replay);
}

test(`release ${RELEASE} is upgraded node by node under load`, { timeout: 180_000 }, async () => {
  const stack = await startTestStack({ script: await buildRelease(RELEASE) });
  onTestFinished(() => stack.stop());
  const { api, nodes } = clientsOf(stack);
  const { writes, write, serveOneBuyer } = recordingShop(api);
  await write("PUT", "/items/default", { remaining: 1_000_000 });
  await write("PUT", "/items/limited", { remaining: 1_000_000, rules: RULES });
  await times(2, serveOneBuyer);
  const oldHold = await write("POST", "/holds", { sku: "limited", buyer: "patient" });
  const changedHold = await write("POST", "/holds", { sku: "limited", quantity: 2, buyer: "undecided" });
  await write("POST", `/holds/${changedHold.holdId}/extend`, { ttlSeconds: 900 });

  /** Replaces nodes while buyers come, and goes on until all three have sold side by side. */
  async function upgradeUnderLoad(...oldNodes) {
    let from = Number.POSITIVE_INFINITY;
    const haveAllSold = () =>
      stack.nodes.every(({ name }) => writes.slice(from).filter((w) => w.node === name).length > 30);
    async function upgrade() {
      for (const old of oldNodes) {
        await old.stop();
        const env = { MYSQL_URL: stack.mysqlUrl, REDIS_URL: stack.redisUrl, ADMIN_TOKEN: stack.adminToken };
        const node = await startNodeProcess({ dir: tempDir(), name: old.name, port: old.port, env });
        onTestFinished(() => node.stop());
      }
      from = writes.length;
    }
    const buying = times(3, async () => {
      while (!haveAllSold()) await serveOneBuyer();
    });
    await Promise.all([upgrade(), buying]);
  }

  await upgradeUnderLoad(stack.nodes[0]);
  const ofNewNode = writes.filter(({ node }) => node === "node1");
  await expectReplays(ofNewNode, nodes[2], withoutNewFieldsAtMost);

  await upgradeUnderLoad(stack.nodes[1], stack.nodes[2]);
  await write("POST", `/holds/${oldHold.holdId}/confirm`);
  // The hold loses the SKU that its old keys were fingerprinted with.
  await write("PUT", "/items/bundle", { unlimited: true, uses: [{ sku: "default", quantity: 2 }] });
  const lines = ["bundle", "default"].map((sku) => ({ sku, quantity: 1 }));
  expect(await write("PUT", `/holds/${changedHold.holdId}/lines`, { lines })).toMatchObject({ sku: null, lines });
  await write("POST", `/holds/${changedHold.holdId}/confirm`);
  await expectReplays(writes, api, withNewFieldsAtMost);

  // Each write was booked once, and no replay was booked again.
  const [{ entries }] = await sql(stack.mysqlUrl, "SELECT COUNT(idempotency_key) AS entries FROM stock_ledger");
  expect(entries).toBe(writes.length);
  expect(await auditOf(stack.mysqlUrl)).toMatchObject({ code: 0, faults: [], adjustments: [] });
});
