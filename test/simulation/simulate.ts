import fc from "fast-check";
import { blankItem } from "../../src/stock/model.js";
import { steps } from "../support/shop-model.js";
import { Callers } from "./callers.js";
import { Clock, OUTSIDE } from "./clock.js";
import { FakeLock } from "./fake-lock.js";
import { FakeStore } from "./fake-store.js";
import { Faults } from "./faults.js";
import { disturbNodes, liveNodes, startNode } from "./node.js";
import { seededRandom } from "./random.js";

const START = Date.parse("2030-01-01T00:00:00Z");
const REQUESTS = 200;
const MAX_TTL_SECONDS = 3;
/** Long enough for the last late commit and the last freeze, then the longest hold, then a sweep without the lock. */
const CALM_MS = 10_000;

/** Plays one seed: requests under faults, then a calm. Gives the world as it ended, with all that happened in it. */
export async function simulate(seed, { Store = FakeStore } = {}) {
  const world = createWorld(seed, Store);
  const { clock, random, faults, lock } = world;
  const plans = fc.sample(steps(START, MAX_TTL_SECONDS), { seed, numRuns: REQUESTS });

  await clock.run(random, async () => {
    for (let count = random.between(2, 4); count > 0; count--) startNode(world);
    void disturbNodes(world);
    await new Callers(world).sendAll(plans);
    faults.isOver = true;
    // Holds must expire even if Redis never comes back.
    if (random.chance(0.5)) lock.unavailableUntil = Infinity;
    await clock.moveTo(OUTSIDE, CALM_MS);
    for (const node of liveNodes(world)) clock.schedule(node, 0, () => node.sweeper.stop());
  });
  return world;
}

function createWorld(seed, Store) {
  const random = seededRandom(seed);
  const clock = new Clock(START);
  const stock = { cap: 12, mug: 4 };
  const rows = Object.entries(stock).map(([sku, remaining]) => ({ ...blankItem(sku), remaining, booked: remaining }));
  const world = {
    random,
    clock,
    stock,
    // One item is hot, and one does not exist until its stock is set.
    skus: ["cap", "cap", "cap", "mug", "new"],
    timeoutMs: random.pick([300, 1000]),
    queueLimit: random.pick([3, 100, 100]),
    faults: new Faults(random),
    store: new Store(clock, rows),
    nodes: [],
    attempts: [],
    seen: new Set(),
  };
  world.lock = new FakeLock(world);
  return world;
}
