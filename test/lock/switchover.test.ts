import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { RedisLock } from "../../src/lock/index.js";
import { startRedisPair } from "../support/redis-pair.js";
import { connect } from "./libraries.js";

test("Redis switches over: the error says what each client needs, and with that the lock recovers", async () => {
  const { url, switchOver } = await startRedisPair();
  const clients = [new Redis(url), new Redis(url, { reconnectOnError: (error) => error.message.includes("READONLY") })];
  onTestFinished(() => clients.forEach((client) => void client.disconnect()));
  const [plain, advised] = clients.map((client) => new RedisLock(client));
  const others = [];
  for (const library of ["node-redis 5", "node-redis 6"]) {
    const { clients, disconnect } = await connect(library, { ports: [Number(new URL(url).port)] });
    onTestFinished(disconnect);
    others.push({ client: clients[0], lock: new RedisLock(clients) });
  }
  for (const lock of [plain, advised]) await lock.withLock("k", () => {});

  await switchOver();

  await expect(plain.acquire("k", { waitMs: 300 })).rejects.toMatchObject({
    code: "LOCK_UNAVAILABLE",
    message: expect.stringContaining('reconnectOnError: (error) => error.message.includes("READONLY")'),
  });
  expect(await advised.withLock("k", () => "done")).toBe("done");

  for (const { client, lock } of others) {
    const advice = "client.destroy(); await client.connect()";
    await expect(lock.acquire("k", { waitMs: 300 })).rejects.toThrow(advice);
    client.destroy();
    await client.connect();
    expect(await lock.withLock("k", () => "done")).toBe("done");
  }
});
