import { getEventListeners } from "node:events";
import { describe, expect, test } from "vitest";
import { LockError, RedisLock } from "../../src/lock/index.js";
import { record, useRedis } from "./harness.js";

const redis = useRedis();

describe("a lease", () => {
  test("is a UUID under prefix + key with the TTL, and a release removes it", async () => {
    const lease = await redis.lock({ prefix: "app:", ttlMs: 60_000 }).acquire("k");
    expect(lease.key).toBe("k");
    expect(lease.token).toMatch(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
    expect(await redis.admin.get("app:k")).toBe(lease.token);
    expect(await redis.admin.pttl("app:k")).toBeGreaterThan(50_000);
    expect(await Promise.all([lease.release(), lease.release()])).toEqual([true, false]);
    expect(await redis.admin.exists("app:k")).toBe(0);
    expect(lease.signal.aborted).toBe(false);
  });

  test("released twice leaves the next holder alone", async () => {
    const lock = redis.lock();
    const first = await lock.acquire("k");
    await first.release();
    const second = await lock.acquire("k");
    expect(await first.release()).toBe(false);
    expect(await second.release()).toBe(true);
  });

  test("under `await using` is released at the end of the block", async () => {
    {
      await using lease = await redis.lock().acquire("k");
      expect(await redis.admin.get("k")).toBe(lease.token);
    }
    expect(await redis.admin.exists("k")).toBe(0);
  });

  test("excludes, and is excluded by, plain SET NX PX", async () => {
    const lock = redis.lock();
    await lock.withLock("k", async () => expect(await redis.admin.set("k", "other", "PX", 1000, "NX")).toBeNull());
    await redis.admin.set("k", "other", "PX", 60_000, "NX");
    expect(await lock.tryAcquire("k")).toBeNull();
    await redis.admin.pexpire("k", 100);
    await expect(lock.withLock("k", () => "entered")).resolves.toBe("entered");
  });

  test("without contention costs two commands and no second connection", async () => {
    const lock = redis.lock();
    await lock.withLock("k", () => {});
    await redis.admin.config("RESETSTAT");
    await lock.withLock("k", () => {});
    expect(await redis.scriptCalls()).toBe(2);
    expect(await redis.admin.info("stats")).toContain("total_connections_received:0\r");
  });

  test("publishes its acquire and its release", async () => {
    const [acquires, releases, losses] = [record("acquire"), record("release"), record("loss")];
    const { token, fence } = await redis.lock().withLock("k", (lease) => lease);
    expect(acquires).toEqual([{ key: "k", token, fence, waitedMs: expect.any(Number) }]);
    expect(releases).toEqual([{ key: "k", token, heldMs: expect.any(Number) }]);
    expect(losses).toEqual([]);
  });
});

describe("the fence", () => {
  test("grows across a flush", async () => {
    const lock = redis.lock();
    const before = await lock.withLock("k", (lease) => lease.fence);
    await redis.admin.flushall();
    const after = await lock.withLock("k", (lease) => lease.fence);
    expect(after).toBeGreaterThan(before);
    expect(after).toSatisfy(Number.isSafeInteger);
  });

  test("grows by exactly one, in all 16 digits, while Redis's clock is behind it", async () => {
    const lock = redis.lock();
    const ahead = (await lock.withLock("k", (lease) => lease.fence)) + 3_600_000_001;
    await redis.admin.set("k:stocklock-fence{k}", ahead);
    expect(await lock.withLock("k", (lease) => lease.fence)).toBe(ahead + 1);
    expect(await lock.withLock("k", (lease) => lease.fence)).toBe(ahead + 2);
  });
});

describe("withLock", () => {
  test("whose callback throws releases, and rejects with that error", async () => {
    const error = new Error("mine");
    await expect(redis.lock().withLock("k", () => Promise.reject(error))).rejects.toBe(error);
    expect(await redis.admin.exists("k")).toBe(0);
  });

  test("whose key was taken during the callback rejects with LOCK_LOST, and leaves the key", async () => {
    const run = redis.lock().withLock("k", () => redis.admin.set("k", "other"));
    await expect(run).rejects.toMatchObject({ code: "LOCK_LOST", key: "k" });
    expect(await redis.admin.get("k")).toBe("other");
  });

  test("whose callback releases early succeeds", async () => {
    await expect(redis.lock().withLock("k", (lease) => lease.release())).resolves.toBe(true);
  });
});

describe("a held key", () => {
  test("gives null to tryAcquire, here and elsewhere, without queueing", async () => {
    const lock = redis.lock();
    await using _held = await lock.tryAcquire("k");
    expect(await lock.tryAcquire("k")).toBeNull();
    expect(await redis.lock().tryAcquire("k")).toBeNull();
    expect(await redis.queueLength("k")).toBe(0);
  });

  test.each([0, 300])("gives LOCK_TIMEOUT after waitMs %i, here and elsewhere", async (waitMs) => {
    const [here, elsewhere] = [redis.lock(), redis.lock()];
    await elsewhere.withLock("k", () => {});
    await using _held = await here.acquire("k");
    for (const lock of [here, elsewhere]) {
      const error = await lock.acquire("k", { waitMs }).catch((error) => error);
      expect(error).toBeInstanceOf(LockError);
      expect(error.code).toBe("LOCK_TIMEOUT");
    }
    await redis.queued("k", 0);
  });

  test("with maxWaiters callers waiting refuses the next at once", async () => {
    const lock = redis.lock({ maxWaiters: 2 });
    const held = await lock.acquire("k");
    const waiting = [1, 2].map((n) => lock.withLock("k", () => n));
    await expect(lock.acquire("k")).rejects.toThrow(/maxWaiters/);
    await held.release();
    expect(await Promise.all(waiting)).toEqual([1, 2]);
  });
});

describe("a signal", () => {
  test("that is already aborted rejects with its reason, and takes nothing", async () => {
    await expect(redis.lock().acquire("k", { signal: AbortSignal.abort("no") })).rejects.toBe("no");
    expect(await redis.admin.dbsize()).toBe(0);
  });

  test("shared by many waiters has one listener, cancels them all and ends with none", async () => {
    const lock = redis.lock();
    await redis.admin.set("k", "other");
    const controller = new AbortController();
    const { signal } = controller;
    const waits = Array.from({ length: 100 }, () => lock.acquire("k", { signal }).catch((reason) => reason));
    await redis.queued("k", 1);
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    controller.abort("enough");
    expect(new Set(await Promise.all(waits))).toEqual(new Set(["enough"]));
    expect(getEventListeners(signal, "abort")).toHaveLength(0);
    await redis.queued("k", 0);
  });
});

test("close refuses waiters and newcomers, ends its own connection, and spares the client and held leases", async () => {
  const client = redis.client();
  const lock = redis.lock({}, client);
  const held = await lock.acquire("mine");
  await redis.admin.set("k", "other");
  const waiting = lock.acquire("k").catch((error) => error.code);
  await redis.listening(1);
  await lock.close();
  expect(await waiting).toBe("LOCK_CLOSED");
  expect(await redis.queueLength("k")).toBe(0);
  await expect(lock.tryAcquire("free")).rejects.toMatchObject({ code: "LOCK_CLOSED" });
  await redis.listening(0);
  expect(await client.ping()).toBe("PONG");
  expect(await held.release()).toBe(true);
});

describe("bad input", () => {
  test("a fractional ttlMs is rounded", async () => {
    await using _lease = await redis.lock().acquire("k", { ttlMs: 5000.5 });
    expect(await redis.admin.pttl("k")).toBeGreaterThan(0);
  });

  test.each([0, -1, 2 ** 31, Infinity, Number.NaN, "1000", null])("ttlMs %s is refused by name", async (ttlMs) => {
    const options = { ttlMs } as never;
    expect(() => redis.lock(options)).toThrow(/^ttlMs must be/);
    await expect(redis.lock().acquire("k", options)).rejects.toThrow(/^ttlMs must be/);
  });

  test.each([{ waitMs: -1 }, { maxHoldMs: 0 }, { renew: "no" }, { signal: {} }, { ttl: 5000 }])(
    "%o is refused by name",
    async (options) => {
      await expect(redis.lock().acquire("k", options as never)).rejects.toThrow(Object.keys(options)[0]);
    },
  );

  test("a missing key, callback or client is refused by name", async () => {
    await expect(redis.lock().acquire("")).rejects.toThrow(/^key must be/);
    await expect(redis.lock().withLock("k", undefined as never)).rejects.toThrow(/^work must be/);
    expect(() => new RedisLock("redis://127.0.0.1" as never)).toThrow(/ioredis client/);
  });

  test("a key that holds a list is refused without waiting, and keeps its data", async () => {
    await redis.admin.rpush("k", "data");
    await expect(redis.lock().acquire("k", { waitMs: Infinity })).rejects.toThrow(/WRONGTYPE/);
    expect(await redis.admin.lrange("k", 0, -1)).toEqual(["data"]);
  });
});
