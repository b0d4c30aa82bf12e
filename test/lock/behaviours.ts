// What every mode must do on every topology.
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectRedis } from "../../src/node/redis.js";
import { packageFile } from "../../src/stack/files.js";
import { startRedisGroup } from "../../src/stack/redis-group.js";
import { times } from "../support/client.js";
import { tempDir } from "../support/stack.js";
import { aborted, record } from "./harness.js";

const MODES = {
  plain: { seats: 1, options: {} },
  "several keys": { seats: 1, options: {}, several: true },
  reentrant: { seats: 1, options: { reentrant: true } },
  shared: { seats: Infinity, options: { shared: true } },
  permits: { seats: 2, options: { permits: 2 } },
};

/** Servers for the file or block, with two locks on connections of their own. To Redis, those are two processes. */
export function useGroup(options) {
  const world = {};
  beforeAll(async () => {
    world.group = await startRedisGroup({ dir: tempDir(), ...options });
    [world.here, world.there] = [0, 1].map(() => connectRedis(world.group.url, {}, () => {}));
    for (const { lock } of [world.here, world.there]) await lock.withLock("warm-up", () => {});
  });
  afterAll(async () => {
    await Promise.all([world.here?.close(), world.there?.close()]);
    await world.group?.stop();
  });
  return world;
}

export function behaviours(groupOptions) {
  const world = useGroup(groupOptions);
  const supported = Object.keys(MODES).filter((name) => groupOptions.topology !== "redlock" || MODES[name].seats === 1);

  describe.concurrent.each(supported)("%s", (name) => {
    const { seats, options, several } = MODES[name];
    /** `key` is what the mode takes. A plain holder of `one` is in its way. */
    const newKey = (one = randomUUID()) => ({ one, key: several ? [one, `0-${one}`] : one });
    const waiters = (one, count) =>
      expect.poll(async () => (await world.there.lock.inspect(one)).waiters, { interval: 10 }).toBe(count);

    test("no more enter than may, and fences grow", async () => {
      const { one, key } = newKey();
      const [fences, inside] = [[], { now: 0, most: 0 }];
      const work = async (lease) => {
        fences.push(lease.fence ?? lease.fences[one]);
        inside.most = Math.max(inside.most, ++inside.now);
        await world.here.clients[0].ping();
        await setImmediate();
        inside.now--;
      };
      await times(30, (n) => (n % 2 ? world.here : world.there).lock.withLock(key, work, options));
      expect(inside.most).toBeLessThanOrEqual(seats);
      expect(new Set(fences).size).toBe(30);
      if (seats === 1) expect(fences).toEqual(fences.toSorted((a, b) => a - b));
    });

    test("it excludes a plain holder, is excluded by one, and enters after it", async () => {
      const { one, key } = newKey();
      const lease = await world.here.lock.acquire(key, options);
      expect(await world.there.lock.tryAcquire(one)).toBeNull();
      expect(await lease.release()).toBe(true);

      const plain = await world.here.lock.acquire(one);
      expect(await world.there.lock.tryAcquire(key, options)).toBeNull();
      const waiting = world.there.lock.withLock(key, () => "entered", options);
      await waiters(one, 1);
      await plain.release();
      expect(await waiting).toBe("entered");
    });

    test("the watchdog keeps it past its TTL", async ({ onTestFinished }) => {
      const { one, key } = newKey();
      const renewals = record("renew", onTestFinished);
      const lease = await world.here.lock.acquire(key, { ...options, ttlMs: 1500 });
      await expect.poll(() => renewals.filter((event) => event.key === one).length).toBeGreaterThan(1);
      expect(await world.there.lock.tryAcquire(one)).toBeNull();
      expect(await lease.release()).toBe(true);
    });

    test("its signal tells of a deleted key", async () => {
      const { one, key } = newKey();
      const work = async (lease) => {
        await Promise.all(world.there.clients.map((client) => client.del(one)));
        await aborted(lease.signal);
      };
      const running = world.here.lock.withLock(key, work, { ...options, ttlMs: 1500 });
      await expect(running).rejects.toMatchObject({ code: "LOCK_LOST", key: one });
    });

    test("a cancelled or timed-out wait leaves nothing behind", async () => {
      const { one, key } = newKey();
      const [plain, cancel] = [await world.here.lock.acquire(one), new AbortController()];
      const waiting = world.there.lock.acquire(key, { ...options, signal: cancel.signal });
      await waiters(one, 1);
      cancel.abort("enough");
      await expect(waiting).rejects.toBe("enough");
      const impatient = world.there.lock.acquire(key, { ...options, waitMs: 400 });
      await expect(impatient).rejects.toMatchObject({ code: "LOCK_TIMEOUT" });
      await plain.release();
      expect(await world.here.lock.withLock([key].flat(), () => "free", { waitMs: 3000 })).toBe("free");
    });

    test("a killed holder's key comes free after its TTL", async ({ onTestFinished }) => {
      const { one, key } = newKey();
      const task = { url: world.group.url, key, options: { ...options, ttlMs: 1500 } };
      const holder = fork(packageFile("test/lock/holder.js"), [JSON.stringify(task)]);
      onTestFinished(() => void holder.kill("SIGKILL"));
      await once(holder, "message");
      expect(await world.here.lock.tryAcquire(one)).toBeNull();
      holder.kill("SIGKILL");
      expect(await world.here.lock.withLock(one, () => "entered", { waitMs: 5000 })).toBe("entered");
    });
  });
}
