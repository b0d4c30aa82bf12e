import { mock } from "node:test";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { MemoryLock } from "../../src/lock/index.js";

const clocks = {
  Vitest: {
    start: () => vi.useFakeTimers(),
    stop: () => vi.useRealTimers(),
    advance: (ms: number) => vi.advanceTimersByTimeAsync(ms),
  },
  // These leave performance.now() alone, and run no promises between two timers.
  "node:test": {
    start: () => mock.timers.enable({ apis: ["setTimeout", "Date"] }),
    stop: () => mock.timers.reset(),
    async advance(ms: number) {
      for (let passed = 0; passed < ms; passed += 100) {
        await new Promise(setImmediate);
        mock.timers.tick(100);
      }
      await new Promise(setImmediate);
    },
  },
};

describe.each(Object.entries(clocks))("MemoryLock under the timers of %s", (_, { start, stop, advance }) => {
  let lock: MemoryLock;
  beforeEach(() => {
    start();
    lock = new MemoryLock();
  });
  afterEach(() => void stop());

  test("callers take turns in each mode while no time passes", async () => {
    for (const options of [{}, { shared: true }, { permits: 2 }]) {
      const fences = await Promise.all([1, 2, 3].map(() => lock.withLock("k", ({ fence }) => fence, options)));
      expect(fences).toEqual([...new Set(fences)].sort());
    }
  });

  test("a lease is renewed, and a waiter times out", async () => {
    const lease = await lock.acquire("k");
    const waiting = lock.acquire("k", { waitMs: 30_000 }).catch((error) => error.code);
    await advance(60_000);
    expect([await waiting, lease.signal.aborted, await lease.release()]).toEqual(["LOCK_TIMEOUT", false, true]);
  });

  test.each([
    ["its lease expired", { ttlMs: 25_000, renew: false }],
    ["maxHoldMs", { maxHoldMs: 25_000 }],
  ])("a lease is lost (%s), and the waiter enters", async (reason, options) => {
    const { signal } = await lock.acquire("k", options);
    const work = vi.fn();
    void lock.withLock("k", work, { waitMs: Infinity });
    await advance(24_000);
    expect([signal.aborted, work.mock.calls.length]).toEqual([false, 0]);
    await advance(2000);
    expect(signal.reason?.message).toContain(reason);
    expect(work).toHaveBeenCalledOnce();
  });

  test("once skips for forMs, and a claim expires", async () => {
    const ran = async () => (await lock.once("job", () => {}, { forMs: 60_000 })).ran;
    const claim = await (await lock.acquire("k")).detach({ ttlMs: 60_000 });
    expect(await ran()).toBe(true);
    await advance(50_000);
    expect([await ran(), await lock.tryAcquire("k")]).toEqual([false, null]);
    await advance(11_000);
    expect([await ran(), await lock.resume(claim)]).toEqual([true, null]);
  });
});
