import { expect, test } from "vitest";
import { check } from "./check.js";
import { checkAnswers } from "./check-answers.js";
import { FakeStore } from "./fake-store.js";
import { FAULTS } from "./faults.js";
import { historyOf } from "./history.js";
import { simulate } from "./simulate.js";

const SEEDS = Array.from({ length: 20 }, (_, index) => index + 1);

const COMMANDS = ["sell", "hold", "confirm", "extend", "cancel", "refund", "restock", "set", "setRules"];
const REFUSALS = [
  ...["sold_out", "stock_changed", "limit_reached", "buyer_required", "not_open", "closed", "invalid_request"],
  ...["hold_expired", "hold_cancelled", "hold_confirmed", "unknown_item", "unknown_hold", "unknown_order"],
  ...["idempotency_key_reused", "unavailable", "overloaded", "outcome_unknown"],
];
const SITUATIONS = [
  "replay",
  "conflict",
  "stalled: busy",
  "commit after the answer",
  "expiry without the lock",
  "round of several items",
];

/** What a simulation met. Checks that pass mean little if nothing happened. */
function* whatHappened({ faults, seen, attempts, store }) {
  yield* faults.happened;
  yield* seen;
  for (const { step, answer, replayed, code } of attempts) {
    if (code) yield code;
    if (answer) yield replayed ? "replay" : step.type;
  }
  for (const { write, entries, at } of store.commits) {
    const [{ key, node }] = entries;
    const authors = attempts.filter((attempt) => attempt.key === key && attempt.node.name === node);
    if (authors.length === 1 && authors[0].answeredAt < at) yield "commit after the answer";
    if (entries.every(({ type, fence }) => type === "expire" && fence === null)) yield "expiry without the lock";
    if (write.items.length > 1) yield "round of several items";
  }
}

test("under every fault, nodes answer in time and as the model does", async () => {
  const happened = new Set();
  for (const seed of SEEDS) {
    const world = await simulate(seed);
    expect(() => check(world), `npm run simulate -- --seed ${seed}`).not.toThrow();
    for (const each of whatHappened(world)) happened.add(each);
  }
  expect([...FAULTS, ...COMMANDS, ...REFUSALS, ...SITUATIONS].filter((each) => !happened.has(each))).toEqual([]);
});

test("the same seed gives the same history, and another seed another", async () => {
  const history = historyOf(await simulate(1));
  expect(historyOf(await simulate(2))).not.toEqual(history);
  expect(historyOf(await simulate(1))).toEqual(history);
});

test("a store without the version check is caught", async () => {
  class WithoutVersionCheck extends FakeStore {
    hasChanged = () => false;
  }
  async function checkAllSeeds() {
    for (const seed of SEEDS) checkAnswers(await simulate(seed, { Store: WithoutVersionCheck }));
  }
  await expect(checkAllSeeds()).rejects.toThrow(/^the model/);
});
