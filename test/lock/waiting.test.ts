import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { blockEventLoop, elapsedMs, useRedis } from "./harness.js";

const redis = useRedis();

test("three processes with 100 callers each never overlap, and see rising fences", async () => {
  const fences: number[] = [];
  const work = async ({ fence }: { fence: number }) => {
    fences.push(fence);
    await redis.admin.set("count", Number(await redis.admin.get("count")) + 1);
  };
  const locks = [1, 2, 3].map(() => redis.lock({ waitMs: 50_000 }));
  await Promise.all(locks.flatMap((lock) => Array.from({ length: 100 }, () => lock.withLock("k", work))));
  expect(await redis.admin.get("count")).toBe("300");
  expect(fences).toEqual([...new Set(fences)].sort((a, b) => a - b));
});

test("10,000 waiters enter in order of arrival, with one place in Redis and two commands each", async () => {
  const lock = redis.lock({ waitMs: Infinity });
  const held = await redis.lock().acquire("k");
  const order: number[] = [];
  const waits = Array.from({ length: 10_000 }, (_, n) => lock.withLock("k", () => order.push(n)));
  await redis.queued("k", 1);
  await redis.admin.config("RESETSTAT");
  await held.release();
  await Promise.all(waits);
  expect(order).toEqual(Array.from({ length: 10_000 }, (_, n) => n));
  expect(await redis.scriptCalls()).toBeLessThan(20_100);
});

test("processes enter in order of arrival, and a try does not jump the queue", async () => {
  const holder = redis.lock();
  const held = await holder.acquire("k");
  const waits = [];
  for (const n of [1, 2, 3]) {
    waits.push(redis.lock().acquire("k"));
    await redis.queued("k", n);
  }
  await held.release();
  for (const wait of waits) {
    expect(await holder.tryAcquire("k")).toBeNull();
    expect(await (await wait).release()).toBe(true);
  }
});

test("a process with many waiters lets another in when its slice is over", async () => {
  const busy = redis.lock();
  const held = await busy.acquire("k");
  const order: string[] = [];
  const enter = (name: string) => () => sleep(5, order.push(name));
  const other = redis.lock().withLock("k", enter("other"));
  await redis.queued("k", 1);
  const many = Array.from({ length: 20 }, () => busy.withLock("k", enter("busy")));
  await held.release();
  await Promise.all([other, ...many]);
  expect(order.indexOf("other")).toBeLessThanOrEqual(1);
});

test("a release hands the key over for a second at most, and publishes to the waiter's own channel", async () => {
  const held = await redis.lock().acquire("k");
  const { proxy, lock } = await redis.proxied({ ttlMs: 60_000 });
  const waiting = lock.acquire("k");
  await redis.listening(1);
  const spy = redis.client();
  await spy.subscribe(...((await redis.channels()) as string[]));
  const message = new Promise((resolve) => spy.on("message", (_channel, token) => resolve(token)));
  proxy.cut();
  await held.release();
  expect(await redis.admin.pttl("k")).toBeLessThanOrEqual(1000);
  proxy.restore();
  expect((await waiting).token).toBe(await message);
});

test("a wake-up ends the wait before the next recheck would", async () => {
  const locks = [redis.lock(), redis.lock()];
  let held = await locks[0].acquire("k");
  const waits = [];
  for (let turn = 1; turn <= 12; turn++) {
    const waiting = locks[turn % 2].acquire("k");
    await redis.queued("k", 1);
    await redis.listening(Math.min(turn, 2));
    await held.release();
    waits.push(await elapsedMs(waiting));
    held = await waiting;
  }
  // Rechecks are 250 ms apart once both listen. The best case keeps a busy machine out of the verdict.
  expect(Math.min(...waits.slice(2))).toBeLessThan(100);
});

test.each(["another", "the same"])(
  "the key is deleted by hand: a waiter in %s process enters within a second",
  async (where) => {
    const lock = redis.lock({ ttlMs: 60_000 });
    const held = await lock.acquire("k");
    const waiting = (where === "another" ? redis.lock() : lock).acquire("k");
    await redis.listening(1);
    await redis.admin.del("k");
    expect(await elapsedMs(waiting)).toBeLessThan(1000);
    expect(await held.release()).toBe(false);
    expect(await (await waiting).release()).toBe(true);
  },
);

test("a wake-up is lost: the waiter enters within a second, and listens again at a later wait", async () => {
  const [holder, waiter] = [redis.lock(), redis.lock()];
  const held = await holder.acquire("k");
  const waiting = waiter.withLock("k", () => {});
  await redis.listening(1);
  await redis.admin.client("KILL", "TYPE", "pubsub");
  await held.release();
  expect(await elapsedMs(waiting)).toBeLessThan(1000);

  const again = await holder.acquire("k");
  const later = waiter.withLock("k", () => {});
  await redis.listening(1);
  await Promise.all([again.release(), later]);
});

test("a holder that was handed the key blocks its event loop at once: it still has its full TTL", async () => {
  const held = await redis.lock().acquire("k");
  const run = redis.lock({ ttlMs: 60_000 }).withLock("k", () => {
    blockEventLoop(1200);
    return redis.admin.pttl("k");
  });
  await redis.queued("k", 1);
  await held.release();
  expect(await run).toBeGreaterThan(50_000);
});

test("a wait lasts longer than the TTL: the waiter keeps its place, and gets a full lease", async () => {
  const held = await redis.lock().acquire("k");
  const first = redis.lock({ ttlMs: 1000 }).acquire("k");
  await redis.queued("k", 1);
  const second = redis.lock().acquire("k");
  await redis.queued("k", 2);
  await sleep(1500);
  await held.release();
  const lease = await first;
  expect(await redis.admin.pttl("k")).toBeGreaterThan(500);
  expect(await lease.release()).toBe(true);
  await (await second).release();
});

test("the first waiter leaves: the next in its process keeps the place, with its own TTL", async () => {
  const held = await redis.lock().acquire("k");
  const lock = redis.lock();
  const controller = new AbortController();
  const leaver = lock.acquire("k", { signal: controller.signal }).catch(() => "left");
  const stayer = lock.withLock("k", () => redis.admin.pttl("k"), { ttlMs: 60_000 });
  await redis.queued("k", 1);
  const later = redis.lock().acquire("k");
  await redis.queued("k", 2);
  controller.abort();
  expect(await leaver).toBe("left");
  await held.release();
  expect(await Promise.race([stayer, later])).toBeGreaterThan(50_000);
  await (await later).release();
});

test.each(["times out", "is cancelled"])("a wait %s just as it is granted: the key passes on at once", async (how) => {
  const { proxy, lock } = await redis.proxied({ ttlMs: 60_000 });
  const controller = new AbortController();
  proxy.delay(800);
  const options = how === "times out" ? { waitMs: 400 } : { signal: controller.signal };
  const leaver = lock.acquire("k", options).catch(() => "left");
  await expect.poll(() => redis.admin.exists("k"), { interval: 5 }).toBe(1);
  controller.abort();
  expect(await leaver).toBe("left");
  await expect(redis.lock().withLock("k", () => "entered", { waitMs: 5000 })).resolves.toBe("entered");
});

test("a wait is cancelled after the hand-over and before the claim: the key passes on at once", async () => {
  const client = redis.client();
  const held = await redis.lock({}, client).acquire("k");
  const controller = new AbortController();
  const leaver = redis
    .lock({ ttlMs: 60_000 }, client)
    .acquire("k", { signal: controller.signal })
    .catch(() => "left");
  await redis.queued("k", 1);
  const next = redis.lock().acquire("k");
  await redis.queued("k", 2);
  // One connection, so Redis sees the release first.
  void held.release();
  controller.abort();
  expect(await leaver).toBe("left");
  expect(await elapsedMs(next)).toBeLessThan(900);
});

test("waits of mixed lengths that keep timing out never overlap, and leave the key free", async () => {
  let inside = 0;
  let entered = 0;
  const work = async () => {
    expect(++inside).toBe(1);
    entered++;
    await tick();
    inside--;
  };
  const caller = async (lock: ReturnType<typeof redis.lock>, seed: number) => {
    for (let n = 0; n < 40; n++) {
      const options = { waitMs: n === 39 ? 30_000 : (seed + n * 7) % 12, ttlMs: 60_000 + (n % 2) };
      await lock.withLock("k", work, options).catch((error) => expect(error.code).toMatch(/TIMEOUT|UNAVAILABLE/));
    }
  };
  const locks = [1, 2, 3].map(() => redis.lock());
  await Promise.all(locks.flatMap((lock, l) => [0, 1, 2, 3].map((c) => caller(lock, l * 4 + c))));
  expect(entered).toBeGreaterThanOrEqual(12);
  await expect.poll(() => redis.admin.exists("k", "k:stocklock-queue{k}"), { timeout: 3000 }).toBe(0);
});
