import { afterAll, beforeAll, expect, test } from "vitest";
import { freePort } from "../../src/stack/ports.js";
import { auditOf, clientsOf, sql, stocklock, times } from "../support/client.js";
import { newDatabase, startTestStack } from "../support/stack.js";

let stack, api;
beforeAll(async () => {
  stack = await startTestStack({ nodeCount: 1 });
  ({ api } = clientsOf(stack));
});
afterAll(() => stack?.stop());

test("an audit in mid-sale, over several pages of ledger, is sound", async () => {
  const sku = await api.newItem(1_000_000);
  let selling = true;
  const crowd = times(50, async () => {
    while (selling) await api.buy({ sku });
  });
  await expect.poll(async () => (await api.item(sku)).sold).toBeGreaterThan(2000);
  const report = await auditOf(stack.mysqlUrl);
  selling = false;
  await crowd;

  expect(report).toMatchObject({ code: 0, sound: true, faults: [], adjustments: [] });
  expect(report.orders).toBeGreaterThan(2000);
});

test.each([
  ["ledger_gap", "DELETE FROM stock_ledger WHERE seq = 3 AND sku = ?"],
  ["wrong_version", "DELETE FROM stock_ledger WHERE seq = 4 AND sku = ?"],
  ["wrong_balance", "UPDATE stock_ledger SET delta = 9 WHERE seq = 1 AND sku = ?"],
  ["oversold", "UPDATE stock_ledger SET balance = balance - 9 WHERE sku = ?"],
  ["bad_entry", "UPDATE stock_ledger SET quantity = 2 WHERE seq = 2 AND sku = ?"],
  ["wrong_sold", "UPDATE lock_test SET sold = 1 WHERE sku = ?"],
  ["wrong_booked", "UPDATE lock_test SET num = 9, booked = 9 WHERE sku = ?"],
  ["missing_item", "SET foreign_key_checks = 0; DELETE FROM lock_test WHERE sku = ?"],
])("corrupted data fails the audit as %s", async (code, corruption) => {
  const sku = await api.newItem(5);
  await times(3, () => api.buy({ sku }));
  await sql(stack.mysqlUrl, corruption, [sku]);

  const report = await auditOf(stack.mysqlUrl);
  expect(report).toMatchObject({ code: 1, sound: false });
  expect(report.faults).toContainEqual({ code, sku, detail: expect.any(String) });
});

test.each([
  ["bad_hold", "UPDATE stock_holds SET status = 'expired' WHERE status = 'confirmed' AND sku = ?"],
  ["bad_hold", "DELETE FROM stock_holds WHERE status = 'cancelled' AND sku = ?"],
  ["wrong_holds", "UPDATE lock_test SET next_due = NULL WHERE sku = ?"],
  ["wrong_held", "UPDATE lock_test SET held = 0 WHERE sku = ?"],
  ["wrong_rules", "UPDATE lock_test SET limit_per_buyer = 9 WHERE sku = ?"],
  ["over_limit", "UPDATE stock_ledger SET buyer = 'ann' WHERE buyer = 'bob' AND sku = ?"],
  ["outside_window", "UPDATE stock_ledger SET at = '2001-01-01' WHERE type = 'hold' AND sku = ?"],
  ["over_refunded", "UPDATE stock_ledger SET quantity = 3 WHERE type = 'refund' AND sku = ?"],
  ["over_refunded", "UPDATE stock_ledger SET buyer = 'bob' WHERE type = 'refund' AND sku = ?"],
  ["unbooked_hold", "UPDATE stock_holds SET hold_id = UUID() WHERE status = 'cancelled' AND sku = ?"],
  ["bad_order", "UPDATE stock_ledger SET order_id = UUID() WHERE type = 'refund' AND sku = ?"],
])("a corrupted drop fails the audit as %s", async (code, corruption) => {
  const sku = await api.newItem(9, { rules: { limitPerBuyer: 2, opensAt: "2020-01-01T00:00:00Z" } });
  const [ann, , cat] = await times(3, (i) => api.post("/holds", { sku, quantity: 2, buyer: ["ann", "bob", "cat"][i] }));
  const order = await api.post(`/holds/${ann.body.holdId}/confirm`);
  await api.post(`/holds/${cat.body.holdId}/cancel`);
  await api.post(`/orders/${order.body.orderId}/cancel`, { quantity: 1, restock: false });
  await sql(stack.mysqlUrl, corruption, [sku]);

  expect((await auditOf(stack.mysqlUrl)).faults).toContainEqual({ code, sku, detail: expect.any(String) });
});

test("an audit that cannot check exits 2 and says why", async () => {
  const outcomes = [
    [{}, "MYSQL_URL"],
    [{ MYSQL_URL: `mysql://u:secret@127.0.0.1:${await freePort()}/d` }, "ECONNREFUSED"],
    [{ MYSQL_URL: await newDatabase() }, "stocklock migrate"],
  ];
  for (const [env, cause] of outcomes) {
    expect(await stocklock(["audit"], env)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
});
