import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { driverFor } from "../../src/lock/drivers/choose.js";
import { slotOf } from "../../src/lock/drivers/hash-slots.js";
import { RedisLock } from "../../src/lock/index.js";
import { openLock, useGroup } from "./behaviours.js";

const LIBRARIES = ["node-redis 5", "node-redis 6"];

describe.concurrent("Sentinel", () => {
  const world = useGroup({ topology: "sentinel" });

  test("node-redis keeps the order of commands, and follows a failover with its lease and its replicas", async ({
    onTestFinished,
  }) => {
    const holders = [];
    for (const library of LIBRARIES) {
      const { clients, disconnect } = await openLock(library, world.group, "sentinel");
      const lock = new RedisLock(clients, { replicas: 1, waitMs: 40_000 });
      onTestFinished(() => lock.close().then(disconnect));
      holders.push({ lock, lease: await lock.acquire(library, { ttlMs: 120_000 }) });

      const driver = driverFor(clients[0]);
      const text = "return redis.call('INCR', KEYS[1])";
      const lua = { text, sha: createHash("sha1").update(text).digest("hex") };
      const count = () => driver.run(lua, [`count of ${library}`], []);
      await count();
      const ofOneInstant = [count(), count(), count()];
      await setImmediate();
      expect(await Promise.all([...ofOneInstant, count()])).toEqual([2, 3, 4, 5]);
    }

    const [primary] = world.group.servers;
    await primary.kill();
    for (const { lock, lease } of holders) {
      expect(await lock.withLock("after", () => "entered")).toBe("entered");
      expect(await lock.inspect(lease.key)).toMatchObject({ holders: [{ token: lease.token }] });
      expect(await lease.release()).toBe(true);
    }
  });
});

describe.concurrent("a cluster", () => {
  const world = useGroup({ topology: "cluster" });

  test("node-redis finds the new primary of a shard", async ({ onTestFinished }) => {
    const key = "k2";
    expect(slotOf(key)).toBeLessThan(5461); // The first server has it.
    const opened = await Promise.all(LIBRARIES.map((library) => openLock(library, world.group, "cluster")));
    for (const { lock, close } of opened) {
      onTestFinished(close);
      await lock.withLock(key, () => {});
    }
    await world.group.servers[0].kill();
    const entries = opened.map(({ lock }) => lock.withLock(key, () => "entered", { waitMs: 40_000 }));
    expect(await Promise.all(entries)).toEqual(["entered", "entered"]);
  });
});
