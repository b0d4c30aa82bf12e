import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError } from "commander";
import { startVitest } from "vitest/node";

function wholeNumber(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
  return Number(text);
}

const command = new Command("npm run simulate --")
  .description("Simulates rounds under faults, with no servers, and stops at the first seed that breaks a promise.")
  .argument("[count]", "how many seeds to try, from a random one on", wholeNumber, 500)
  .option("--seed <seed>", "play only this seed, and print its history", wholeNumber)
  .parse();
const { seed } = command.opts();
const seeds = seed
  ? { first: seed, count: 1, showsHistory: true }
  : { first: randomInt(1, 900_000_000), count: command.processedArgs[0] };

// Vitest runs the TypeScript as it is, and sets the exit code. The project's config is left out: it looks for servers.
const options = { config: false, watch: false, reporters: "verbose", provide: { seeds } };
const vitest = await startVitest("test", [], { ...options, include: ["test/simulation/explore.ts"] });
await vitest.close();
