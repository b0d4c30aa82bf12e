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
