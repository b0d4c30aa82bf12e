import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { RedisLock } from "../../src/lock/index.js";
import { startRedisPair } from "../support/redis-pair.js";

test("Redis switches over: the error names the client's option, and with it the lock recovers", async () => {
  const { url, switchOver } = await startRedisPair();
  const clients = [new Redis(url), new Redis(url, { reconnectOnError: (error) => error.message.includes("READONLY") })];
  onTestFinished(() => clients.forEach((client) => void client.disconnect()));
  const [plain, advised] = clients.map((client) => new RedisLock(client));
  for (const lock of [plain, advised]) await lock.withLock("k", () => {});

  await switchOver();

  await expect(plain.acquire("k", { waitMs: 300 })).rejects.toMatchObject({
    code: "LOCK_UNAVAILABLE",
    message: expect.stringContaining('reconnectOnError: (error) => error.message.includes("READONLY")'),
  });
  expect(await advised.withLock("k", () => "done")).toBe("done");
});
