import { inject, test } from "vitest";
import { check } from "./check.js";
import { historyOf } from "./history.js";
import { simulate } from "./simulate.js";

// Run by main.js, and not by `npm test`.

const { first, count, showsHistory } = inject("seeds");

test(`seeds ${first} to ${first + count - 1}`, { timeout: 0 }, async () => {
  for (let seed = first; seed < first + count; seed++) {
    try {
      const world = await simulate(seed);
      if (showsHistory) console.log(historyOf(world).join("\n"));
      check(world);
    } catch (cause) {
      throw new Error(`Seed ${seed} failed. To see its history: npm run simulate -- --seed ${seed}`, { cause });
    }
  }
});
