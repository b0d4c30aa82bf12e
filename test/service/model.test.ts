import fc from "fast-check";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { migrate } from "../../src/mysql/migrate.js";
import { createCore } from "../../src/node/core.js";
import { readSettings } from "../../src/node/settings.js";
import { keyed } from "../../src/stock/commands.js";
import { auditOf, clientsOf, times } from "../support/client.js";
import { ShopModel, steps } from "../support/shop-model.js";
import { newDatabase, startTestStack } from "../support/stack.js";

const SEED = 20_261_225;

let stack, api, nodes;
beforeAll(async () => {
  stack = await startTestStack();
  ({ api, nodes } = clientsOf(stack));
});
afterAll(() => stack?.stop());

/** Points a step at a hold or an order that exists. Undefined if there is none yet. */
function aim({ nthHold, nthOrder, ...step }, holds, orders) {
  if (nthHold !== undefined) return holds.length > 0 ? { ...step, nthHold: nthHold % holds.length } : undefined;
  if (nthOrder !== undefined) return orders.length > 0 ? { ...step, nthOrder: nthOrder % orders.length } : undefined;
  return step;
}

function collect(answer, holds, orders) {
  if (answer.expiresAt && !holds.some(({ holdId }) => holdId === answer.holdId)) holds.push(answer);
  if (answer.node && !orders.includes(answer.orderId)) orders.push(answer.orderId);
}

function expectAgreement(actual, expected, step) {
  if (typeof expected === "string") expect(actual.code, JSON.stringify(step)).toBe(expected);
  else expect(actual, JSON.stringify(step)).toMatchObject(expected);
}

test("random rounds of every command, with retries and passing time, answer as the model does", async () => {
  // With one connection, SET timestamp moves the clock that the rounds read.
  const url = new URL(await newDatabase());
  url.searchParams.set("connectionLimit", "1");
  await migrate(url.href);
  const settings = readSettings({ mysqlUrl: url.href, redisUrl: stack.redisUrl }, {});
  const core = createCore(settings, { committed() {}, conflicted() {}, failed: console.error });
  onTestFinished(() => core.close());

  const start = Date.parse("2030-01-01T00:00:00Z");
  const use = fc.constantFrom("new", "new", "new", "new", "new", "retry", "retry", "reuse");
  const round = fc.tuple(fc.constantFrom(0, 0, 999, 1000, 3000), fc.array(fc.tuple(steps(start, 4), use, fc.nat())));
  const seen = new Set();
  let items = 0;

  async function play(rounds) {
    const sku = `item-${items++}`;
    const [model, holds, orders, sent] = [new ShopModel({ [sku]: 8 }), [], [], []];
    await core.stock.setStock({ sku, remaining: 8 }, { key: sku });
    let now = start;
    for (const [elapsedMs, planned] of rounds) {
      now += elapsedMs;
      await core.database.rounds.query("SET timestamp = ?", [(now + 0.25) / 1000]);
      const first = sent.length;
      for (const [plan, use, pick] of planned) {
        const [step, earlier] = [aim(plan, holds, orders), sent[pick % sent.length]];
        if (use === "retry" && earlier) sent.push(earlier);
        else if (step) sent.push([step, (use === "reuse" && earlier?.[1]) || `${sku}-${sent.length}`]);
      }
      const requests = sent.slice(first);
      const outcomes = await Promise.all(
        requests.map(([{ nthHold, nthOrder, type, ...fields }, key]) => {
          const { holdId, buyer = fields.buyer } = holds[nthHold] ?? {};
          const ids = { ...(holdId && { holdId }), ...(nthOrder >= 0 && { orderId: orders[nthOrder] }) };
          // Straight into the queue: a lookup on the way would change the order of arrival.
          const command = { ...fields, ...ids, buyer, sku, type: type === "setRules" ? "rules" : type };
          return core.queues.submit(keyed(command, key), { timeoutMs: 20_000 });
        }),
      );
      for (const [index, [step, key]] of requests.entries()) {
        const { answer, code } = outcomes[index];
        expectAgreement(answer ?? { code }, model.apply({ ...step, sku }, key, now), step);
        if (answer) collect(answer, holds, orders);
        seen.add(code ?? step.type);
      }
    }
  }

  await fc.assert(fc.asyncProperty(fc.array(round, { minLength: 10, maxLength: 20 }), play), {
    seed: SEED,
    numRuns: 50,
  });
  expect(seen.size).toBe(9 + 11); // every command, and every refusal of a known item, hold or order
  expect(await auditOf(url.href)).toMatchObject({ code: 0, faults: [] });
});

test("random commands on three nodes at once, each sent twice: the ledger's order explains every answer", async () => {
  const sku = await api.newItem(60);
  const [holds, orders, accepted] = [[], [], new Map()];
  const send = (node, { type, nthHold, nthOrder, ...fields }, key) => {
    if (nthHold >= 0) return node.post(`/holds/${holds[nthHold].holdId}/${type}`, fields, key);
    if (nthOrder >= 0) return node.post(`/orders/${orders[nthOrder]}/cancel`, fields, key);
    if (type === "setRules") return node.call("PUT", `/items/${sku}/rules`, fields.rules, { "idempotency-key": key });
    if (type === "set") return node.set(sku, fields, key);
    if (type === "restock") return node.restock(sku, fields.quantity, key);
    return node.post(type === "hold" ? "/holds" : "/stock/decrement", { sku, ...fields }, key);
  };

  const plans = fc.sample(steps(Date.now() - 4000, 1), { seed: SEED, numRuns: 900 });
  await times(12, async (caller) => {
    for (let index = caller; index < plans.length; index += 12) {
      const [step, key] = [aim(plans[index], holds, orders), `${sku}-${index}`];
      if (!step) continue;
      for (const { status, body } of await times(2, (copy) => send(nodes[(index + copy) % 3], step, key))) {
        expect(status).toBeLessThan(500);
        if (status >= 400) continue;
        expect(body).toEqual(accepted.get(key)?.body ?? body);
        accepted.set(key, { step, body });
        collect(body, holds, orders);
      }
    }
  });
  await expect.poll(async () => (await api.item(sku)).held).toBe(0);

  const entries = (await api.ledger(sku)).slice(1).filter(({ key }) => key);
  expect(entries.map(({ key }) => key).sort()).toEqual([...accepted.keys()].sort());
  const model = new ShopModel({ [sku]: 60 });
  const madeHolds = entries.filter(({ type }) => type === "hold").map(({ holdId }) => holdId);
  const madeOrders = entries.filter(({ type }) => type === "sale" || type === "confirm").map(({ orderId }) => orderId);
  for (const { key, at, holdId, orderId } of entries) {
    const { step, body } = accepted.get(key);
    const inLedgerOrder = { ...step, sku };
    if ("nthHold" in step) inLedgerOrder.nthHold = madeHolds.indexOf(holdId);
    if ("nthOrder" in step) inLedgerOrder.nthOrder = madeOrders.indexOf(orderId);
    expectAgreement(body, model.apply(inLedgerOrder, key, Date.parse(at)), step);
  }
  model.now = Infinity;
  expect(await api.item(sku)).toMatchObject(model.item(sku));
  expect(await auditOf(stack.mysqlUrl)).toMatchObject({ code: 0, faults: [] });
});
