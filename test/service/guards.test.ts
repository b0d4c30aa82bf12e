import { expect, onTestFinished, test } from "vitest";
import { startNodeProcess } from "../../src/stack/node.js";
import { startRedis } from "../../src/stack/redis.js";
import { auditOf, client, sql, tally, times } from "../support/client.js";
import { newDatabase, tempDir } from "../support/stack.js";

const STOCK = 200;

/** The product has no switch for this, so the test edits the procedure in its own database. */
async function removeVersionCheck(url) {
  const [{ name }] = await sql(
    url,
    "SELECT MAX(routine_name) AS name FROM information_schema.routines WHERE routine_schema = DATABASE() AND routine_name LIKE 'stocklock_commit%'",
  );
  const [{ "Create Procedure": source }] = await sql(url, `SHOW CREATE PROCEDURE ${name}`);
  const check = "t.version = w.read_version AND t.num = w.read_num";
  expect(source).toContain(check);
  // The ledger's primary key would catch a collision too.
  await sql(url, "ALTER TABLE stock_ledger ADD KEY (sku, seq), DROP PRIMARY KEY");
  await sql(url, `DROP PROCEDURE ${name}; ${source.replaceAll(check, "TRUE")}`);
}

/** Twice as many buyers as stock, on three nodes. Nodes on different Redis databases do not exclude each other. */
async function sale({ lock, versionCheck }) {
  const [dir, url] = [tempDir(), await newDatabase()];
  const redis = await startRedis({ dir });
  onTestFinished(() => redis.stop());
  const nodes = await times(3, async (index) => {
    const env = { MYSQL_URL: url, REDIS_URL: `${redis.url}/${lock ? 0 : index}`, ADMIN_TOKEN: "t" };
    const node = await startNodeProcess({ dir, name: `node${index}`, env });
    onTestFinished(() => node.stop());
    return client(node.url, "t");
  });
  const sku = await nodes[0].newItem(STOCK);
  if (!versionCheck) await removeVersionCheck(url);

  const answers = [];
  await times(20, async (buyer) => {
    for (let turn = 0; turn < STOCK / 10; turn++) answers.push(await nodes[buyer % 3].buy({ sku }));
  });
  const conflicts = await times(3, (index) => nodes[index].metric("stocklock_version_conflicts_total"));
  // Rounds that both wrote after reading the same version gave their entries the same numbers.
  const [{ collisions }] = await sql(url, "SELECT COUNT(*) - COUNT(DISTINCT seq) AS collisions FROM stock_ledger");
  return { url, orders: tally(answers)[200], collisions, conflicts: conflicts.reduce((a, b) => a + b) };
}

test("with both guards taken out, the load oversells", async () => {
  const { orders, collisions } = await sale({ lock: false, versionCheck: false });
  expect(orders).toBeGreaterThan(STOCK);
  expect(collisions).toBeGreaterThan(0);
});

test("the lock alone keeps rounds from colliding", async () => {
  expect(await sale({ lock: true, versionCheck: false })).toMatchObject({ orders: STOCK, collisions: 0 });
});

test("with the lock, the version check has no write to refuse", async () => {
  expect(await sale({ lock: true, versionCheck: true })).toMatchObject({ orders: STOCK, conflicts: 0 });
});

test("the version check alone makes collisions harmless", async () => {
  const { url, orders, conflicts } = await sale({ lock: false, versionCheck: true });
  expect(orders).toBe(STOCK);
  expect(conflicts).toBeGreaterThan(0);
  expect((await auditOf(url)).code).toBe(0);
});
