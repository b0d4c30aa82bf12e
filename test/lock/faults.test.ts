import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { aborted, useRedis } from "./harness.js";

const redis = useRedis();
const UNAVAILABLE = { code: "LOCK_UNAVAILABLE" };
const resending = [
  ["resends", {}],
  ["does not resend", { autoResendUnfulfilledCommands: false }],
] as const;

test.each(resending)("the reply to an acquire is lost on a client that %s: no self-deadlock", async (_how, options) => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 60_000 }, options);
  const [, lease] = await Promise.all([proxy.loseNextReply("report"), lock.acquire("report")]);
  expect(await redis.admin.get("report")).toBe(lease.token);
  expect(await lease.release()).toBe(true);
});

test.each(resending)(
  "the reply to a release is lost on a client that %s: no false LOCK_LOST, and the next holder keeps the key",
  async (_how, options) => {
    const { proxy, lock } = await redis.proxied({}, options);
    const lease = await lock.acquire("report");
    const next = redis.lock().acquire("report");
    await redis.queued("report", 1);
    const [, held] = await Promise.all([proxy.loseNextReply(lease.token), lease.release()]);
    expect(held).toBe(true);
    expect(lease.signal.aborted).toBe(false);
    await lock.withLock("after the resend", () => {});
    expect(await (await next).release()).toBe(true);
  },
);

test("a release never reaches Redis: it counts as held, and the key is freed when Redis is back", async () => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 60_000 }, { maxRetriesPerRequest: 0 });
  const lease = await lock.acquire("k");
  proxy.refuse();
  expect(await lease.release()).toBe(true);
  expect(await redis.admin.exists("k")).toBe(1);
  proxy.restore();
  await expect.poll(() => redis.admin.exists("k")).toBe(0);
});

test.each(["cut", "refuse"] as const)(
  "the callback throws and the release fails too (%s): the caller gets the callback's error",
  async (fault) => {
    const { proxy, lock } = await redis.proxied();
    const error = new Error("mine");
    const run = lock.withLock("k", () => {
      proxy[fault]();
      throw error;
    });
    await expect(run).rejects.toBe(error);
  },
);

test.each([
  ["a black hole", "cut", {}],
  ["a black hole, with commandTimeout", "cut", { commandTimeout: 200 }],
  ["refusing, with no retry limit", "refuse", { maxRetriesPerRequest: null }],
  ["refusing, with commandTimeout", "refuse", { maxRetriesPerRequest: null, commandTimeout: 200 }],
] as const)("Redis is %s: LOCK_UNAVAILABLE, and the late commands orphan no key", async (_how, fault, options) => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 60_000, waitMs: 400 }, options);
  proxy[fault]();
  await expect(lock.acquire("a")).rejects.toMatchObject(UNAVAILABLE);
  await expect(lock.tryAcquire("b")).rejects.toMatchObject(UNAVAILABLE);
  proxy.restore();
  await lock.withLock("after the late commands", () => {}, { waitMs: 10_000 });
  await expect.poll(() => redis.admin.exists("a", "b")).toBe(0);
});

test("Redis goes silent in mid-wait: LOCK_UNAVAILABLE, not LOCK_TIMEOUT", async () => {
  await redis.admin.set("k", "other");
  const { proxy, lock } = await redis.proxied({ waitMs: 2000 });
  const waiting = lock.acquire("k");
  await redis.queued("k", 1);
  proxy.cut();
  await expect(waiting).rejects.toMatchObject(UNAVAILABLE);
});

test("a grant spends most of its TTL on the way: it is claimed afresh before the caller enters", async () => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 900 });
  proxy.delay(1000);
  const waiting = lock.acquire("k");
  await sleep(500);
  proxy.restore();
  const lease = await waiting;
  expect(await redis.admin.get("k")).toBe(lease.token);
  expect(await lease.release()).toBe(true);
});

test("the caller's client has quit: LOCK_UNAVAILABLE without waiting", async () => {
  const client = redis.client();
  await client.ping();
  await client.quit();
  await expect(redis.lock({ waitMs: Infinity }, client).acquire("k")).rejects.toMatchObject(UNAVAILABLE);
});

test("Redis restarts empty: the holder loses its lease, and a waiter enters with a larger fence", async () => {
  const held = await redis.lock({ ttlMs: 1500 }).acquire("k");
  const waiting = redis.lock({ waitMs: 30_000 }).acquire("k");
  await redis.queued("k", 1);
  await redis.server.kill();
  await redis.server.start();
  expect((await waiting).fence).toBeGreaterThan(held.fence);
  expect(await aborted(held.signal)).toMatchObject({ code: "LOCK_LOST" });
});
