import { expect, test } from "vitest";
import { LOCK_PREFIX } from "../../src/stock/rounds/locks.js";
import { Callers } from "./callers.js";
import { check } from "./check.js";
import { OUTSIDE } from "./clock.js";
import { startNode, stopSweeping } from "./node.js";
import { createWorld } from "./simulate.js";

// One thing is in the way, and nothing else goes wrong. Times are virtual.

const SEEDS = [1, 2];
const TROUBLE_MS = 3000;
const catalogue = ["cap", "mug", "pin"].map((sku) => ({ type: "set", sku, remaining: 10_000 }));

/** Each buyer is a node's number and some SKUs, and buys again and again. Gives each one's attempts. */
async function buy(seed, buyers, makeTrouble) {
  const world = Object.assign(createWorld(seed, { catalogue }), { timeoutMs: 5000, queueLimit: 100 });
  const { clock, random, faults, lock, nodes, attempts } = world;
  const callers = new Callers(world);
  const until = clock.now + TROUBLE_MS;
  const steps = buyers.map(([, ...skus]) => ({ type: "sell", lines: skus.map((sku) => ({ sku, quantity: 1 })) }));
  faults.isOver = true;
  lock.isFair = true;

  async function keepBuying([nth], index) {
    while (clock.now < until) {
      await callers.attempt(nodes[nth], { key: `key-${attempts.length}`, step: steps[index] });
      await clock.moveTo(OUTSIDE, random.between(1, 40));
    }
  }
  await clock.run(random, async () => {
    for (let count = 0; count < 3; count++) startNode(world);
    makeTrouble(world, until);
    await Promise.all(buyers.map(keepBuying));
    stopSweeping(world);
  });
  check(world);
  expect(attempts.filter(({ answer }) => !answer).map(({ code }) => code)).toEqual([]);
  return steps.map((step) => attempts.filter((attempt) => attempt.step === step));
}

const waits = (attempts) => attempts.map(({ arrivedAt, answeredAt }) => answeredAt - arrivedAt);

test.for([
  ["lock is a dead node's", ({ lock }, until) => lock.holders.set(`${LOCK_PREFIX}cap`, { until })],
  ["row is locked", ({ store }, until) => store.lockedUntil.set("cap", until)],
])("while one item's %s, baskets without it sell on", async ([, makeTrouble]) => {
  const buyers = [0, 1].flatMap((node) => [
    [node, "cap", "mug"],
    [node, "mug", "pin"],
  ]);
  for (const seed of SEEDS) {
    const [stuck, free, , alsoFree] = await buy(seed, buyers, makeTrouble);
    expect(waits(stuck)[0]).toBeGreaterThan(TROUBLE_MS - 100);
    const others = waits([...free, ...alsoFree]);
    expect(Math.max(...others)).toBeLessThan(400);
    // The stuck item is not waited for afresh in every round.
    expect(others.filter((ms) => ms > 100).length).toBeLessThan(others.length / 4);
  }
});

test("baskets do not starve when single-item rounds are merely slow", async () => {
  const buyers = [
    [0, "cap", "mug"],
    [1, "cap"],
    [1, "cap"],
    [2, "cap"],
    [2, "cap"],
  ];
  for (const seed of SEEDS) {
    const [baskets] = await buy(seed, buyers, ({ nodes }) => {
      for (const node of nodes.slice(1)) node.commitLagMs = 200;
    });
    // A turn of both slow nodes to learn how long the lock takes, and another to get it.
    expect(Math.max(...waits(baskets))).toBeLessThan(1200);
  }
});
