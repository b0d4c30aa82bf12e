import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { aborted, blockEventLoop, record, useRedis } from "./harness.js";

const redis = useRedis();

test("a lease held past its TTL is renewed each time a third remains", async () => {
  const renewals = record("renew");
  const start = performance.now();
  const lease = await redis.lock({ ttlMs: 1500 }).acquire("k");
  await expect.poll(() => renewals.length, { interval: 10 }).toBe(2);
  expect(performance.now() - start).toBeGreaterThan(1950);
  expect(renewals[0]).toEqual({ key: "k", token: lease.token });
  expect(await lease.release()).toBe(true);
});

test("release while a renewal is in flight: no later renewal, no revived key, no loss", async () => {
  const [renewals, losses] = [record("renew"), record("loss")];
  const { proxy, lock } = await redis.proxied({ ttlMs: 2400 });
  const lease = await lock.acquire("k");
  await redis.admin.config("RESETSTAT");
  proxy.delay(600);
  await expect.poll(redis.scriptCalls, { interval: 5 }).toBe(1);
  expect(await lease.release()).toBe(true);
  await sleep(2400);
  expect(await redis.scriptCalls()).toBe(2);
  expect(await redis.admin.exists("k")).toBe(0);
  expect([...renewals, ...losses]).toEqual([]);
});

test.each([
  ["queues commands", {}],
  ["fails commands at once", { maxRetriesPerRequest: 0 }],
])("Redis is away for less than the lease has left, on a client that %s: renewals go on", async (_how, options) => {
  const renewals = record("renew");
  const { proxy, lock } = await redis.proxied({ ttlMs: 3000 }, options);
  const lease = await lock.acquire("k");
  proxy.refuse();
  await sleep(2200);
  expect(renewals).toEqual([]);
  proxy.restore();
  await expect.poll(() => renewals.length).toBe(2);
  expect(await lease.release()).toBe(true);
});

test("the holder is cut off from Redis: its signal aborts before a rival enters", async () => {
  const losses = record("loss");
  const { proxy, lock } = await redis.proxied({ ttlMs: 900 });
  const lease = await lock.acquire("k");
  const { signal } = lease;
  proxy.cut();
  const rival = await redis.lock().acquire("k");
  expect(signal.reason).toMatchObject({ code: "LOCK_LOST" });
  expect(await lease.release()).toBe(false);
  expect(losses).toEqual([{ key: "k", token: lease.token, heldMs: expect.any(Number), reason: "expired" }]);

  proxy.restore();
  await lock.withLock("after the late renewal", () => {});
  expect(await rival.release()).toBe(true);
});

test("a renewal is confirmed too late: the lease stays lost, and the renewed key is freed", async () => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 1500 });
  const lease = await lock.acquire("k");
  const { signal } = lease;
  await redis.admin.config("RESETSTAT");
  proxy.delay(1000);
  await aborted(signal);
  await expect.poll(redis.scriptCalls, { interval: 5 }).toBe(2);
  expect(await redis.admin.exists("k")).toBe(0);
  expect(await lease.release()).toBe(false);
});

test("the key was taken by another: renewal reports the loss and never takes it back", async () => {
  const losses = record("loss");
  const lease = await redis.lock({ ttlMs: 1500 }).acquire("k");
  await redis.admin.set("k", "other");
  expect(await aborted(lease.signal)).toMatchObject({ code: "LOCK_LOST" });
  expect(losses).toMatchObject([{ reason: "taken" }]);
  expect(await lease.release()).toBe(false);
  expect([await redis.admin.get("k"), await redis.admin.pttl("k")]).toEqual(["other", -1]);
});

test("the key expired behind a blocked event loop: the signal says so, and release is false without Redis", async () => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 500 });
  const [watched, released] = await Promise.all([lock.acquire("a"), lock.acquire("b")]);
  proxy.cut();
  blockEventLoop(550);
  expect(watched.signal.aborted).toBe(true);
  expect(await Promise.race([released.release(), sleep(0, "slow")])).toBe(false);
});

test("renew: false lapses after ttlMs, and a waiter in the same process enters no sooner", async () => {
  const renewals = record("renew");
  const lock = redis.lock();
  const start = performance.now();
  const { signal } = await lock.acquire("k", { ttlMs: 600, renew: false });
  await using _next = await lock.acquire("k");
  expect(performance.now() - start).toBeGreaterThan(595);
  expect(signal.aborted).toBe(true);
  expect(renewals).toEqual([]);
});

test("maxHoldMs passes: the lease is lost, and the key is freed", async () => {
  const losses = record("loss");
  const run = redis.lock({ ttlMs: 60_000 }).withLock("k", (lease) => aborted(lease.signal), { maxHoldMs: 100 });
  await expect(run).rejects.toMatchObject({ code: "LOCK_LOST" });
  expect(losses).toMatchObject([{ reason: "max_hold" }]);
  await expect.poll(() => redis.admin.exists("k")).toBe(0);
});
