import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { getEventListeners } from "node:events";
import cron from "node-cron";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cronCoordinator, type Lease, lockChannels, MemoryLock, RedisLock } from "../../src/lock/index.js";
import { aborted, record, useRedis } from "./harness.js";

const redis = useRedis();
const forMs = 600_000;
const nothing = () => {};

describe.each(["RedisLock", "MemoryLock"])("%s", (kind) => {
  /** Two users of the same keys. */
  function twoLocks() {
    if (kind === "RedisLock") return [redis.lock(), redis.lock()];
    const lock = new MemoryLock();
    onTestFinished(() => lock.close());
    return [lock, lock];
  }

  test("once skips during a run and after it, and runs again when forMs has passed", async () => {
    const [here, there] = twoLocks();
    const skipped = { ran: false, value: undefined };
    const run = (key: string, ms: number) => there.once(key, nothing, { forMs: ms });
    expect(await here.once("long", () => run("long", forMs), { forMs })).toEqual({ ran: true, value: skipped });
    expect(await run("long", forMs)).toEqual(skipped);

    await run("short", 50);
    await expect.poll(async () => (await run("short", 0)).ran).toBe(true);
    expect((await here.inspect("short")).mode).toBe("free");
  });

  test("once passes on the error of its work, even a timeout, and the job may run again", async () => {
    const [here, there] = twoLocks();
    await there.acquire("other");
    const failing = here.once("job", () => here.acquire("other", { waitMs: 0 }), { forMs });
    await expect(failing).rejects.toMatchObject({ code: "LOCK_TIMEOUT", key: "other" });
    expect((await there.once("job", nothing, { forMs })).ran).toBe(true);
  });

  test("work that releases its lease has run, and keeps nobody out", async () => {
    const [here, there] = twoLocks();
    expect(await here.once("job", (lease) => lease.release(), { forMs })).toEqual({ ran: true, value: true });
    expect((await there.once("job", nothing, { forMs })).ran).toBe(true);
  });

  test("detach ends the lease and keeps the key; resume works once, and its release wakes a waiter", async () => {
    const [here, there] = twoLocks();
    const [acquired, released, lost] = [record("acquire"), record("release"), record("loss")];
    const [first, claim] = await here.withLock("kéy.1", async (lease) => [lease, await lease.detach({ ttlMs: forMs })]);
    expect([await first.release(), first.signal.aborted]).toEqual([false, false]);
    await expect(first.detach()).rejects.toMatchObject({ code: "LOCK_LOST" });
    expect(await there.tryAcquire("kéy.1")).toBeNull();
    const waiting = here.withLock("kéy.1", ({ fence }) => fence);

    const leases = (await Promise.all([there.resume(claim), here.resume(claim)])).filter(Boolean);
    expect(leases).toMatchObject([{ key: "kéy.1" }]);
    expect(leases[0].fence).toBeGreaterThan(first.fence);
    expect(await leases[0].release()).toBe(true);
    expect(await waiting).toBeGreaterThan(leases[0].fence);
    expect(await there.resume(claim)).toBeNull();
    expect([acquired.length, released.length, lost.length]).toEqual([3, 3, 0]);
  });

  test("a claim whose key has expired and was taken gives no lease", async () => {
    const [here, there] = twoLocks();
    const claim = await (await here.acquire("k")).detach({ ttlMs: 20 });
    const holder = await there.acquire("k");
    expect(await here.resume(claim)).toBeNull();
    expect(await holder.release()).toBe(true);
  });

  test("detach refuses a shared, re-entered or several-key lease by name, and leaves it held", async () => {
    const [lock] = twoLocks();
    const refuses = async (lease, message: RegExp) => {
      await expect(lease.detach()).rejects.toThrow(message);
      expect(await lease.release()).toBe(true);
    };
    await refuses(await lock.acquire("k", { shared: true }), /detach .* shared/);
    await refuses(await lock.acquire("k", { permits: 2 }), /detach .* permits/);
    await refuses(await lock.acquire(["a", "b"]), /detach takes one key/);
    await lock.withLock("k", async () => refuses(await lock.acquire("k", { reentrant: true }), /detach .* reentrant/));
  });

  test("bad arguments are refused by name", async () => {
    const [lock] = twoLocks();
    await expect(lock.once("k", nothing)).rejects.toThrow(/forMs/);
    await expect(lock.once("k", nothing, { forMs, waitMs: 1 })).rejects.toThrow(/waitMs/);
    await expect(lock.lead("k", nothing, { shared: true })).rejects.toThrow(/shared/);
    await expect(lock.lead(["k"], nothing)).rejects.toThrow(/key/);
    await expect(lock.resume("nonsense")).rejects.toThrow(/claim/);
    expect(() => cronCoordinator({})).toThrow(/lock/);
  });

  test("a stopped leader keeps the key until its work has settled; a stopped candidate never leads", async () => {
    const [here, there] = twoLocks();
    const [stop, stopCandidate] = [new AbortController(), new AbortController()];
    const candidate = vi.fn();
    let modeAfterStop: string | undefined;
    const work = async ({ signal }: Lease) => {
      const waiting = there.lead("k", candidate, { signal: stopCandidate.signal });
      stopCandidate.abort();
      await waiting;
      stop.abort();
      await aborted(signal);
      modeAfterStop = (await there.inspect("k")).mode;
      signal.throwIfAborted();
    };
    await here.lead("k", work, { signal: stop.signal });
    expect(modeAfterStop).toBe("exclusive");
    await expect.poll(async () => (await there.inspect("k")).mode).toBe("free");
    expect(candidate).not.toHaveBeenCalled();
    expect(getEventListeners(stop.signal, "abort")).toEqual([]);
  });

  test("a leader that throws gives up the key, and lead rejects", async () => {
    const [here, there] = twoLocks();
    await expect(here.lead("k", () => Promise.reject(new Error("broken")))).rejects.toThrow("broken");
    expect(await there.tryAcquire("k")).not.toBeNull();
  });

  test("closing the lock rejects a candidate", async () => {
    const [here, there] = twoLocks();
    await here.acquire("k");
    const refused = expect(there.lead("k", nothing)).rejects.toMatchObject({ code: "LOCK_CLOSED" });
    await there.close();
    await refused;
  });
});

test("a leader that is stopped just as it gets the key does not start its work", async () => {
  const stop = new AbortController();
  const onGrant = () => stop.abort();
  subscribe(lockChannels.acquire, onGrant);
  onTestFinished(() => void unsubscribe(lockChannels.acquire, onGrant));
  const work = vi.fn();
  await redis.lock().lead("k", work, { signal: stop.signal });
  expect(work).not.toHaveBeenCalled();
  expect(await redis.admin.exists("k")).toBe(0);
});

test("a leader that loses its key leads again, whether its work returned or threw", async () => {
  const fences: number[] = [];
  const stop = new AbortController();
  const work = async ({ fence, signal }: Lease) => {
    if (fences.push(fence) === 3) return stop.abort();
    await redis.admin.del("k");
    await aborted(signal);
    if (fences.length === 2) throw new Error("interrupted");
  };
  await redis.lock().lead("k", work, { ttlMs: 300, signal: stop.signal });
  expect(fences).toHaveLength(3);
  expect(fences).toEqual([...new Set(fences)].sort());
});

test("a resumed lease is renewed, and learns of its loss", async () => {
  const renewals = record("renew");
  const claim = await (await redis.lock().acquire("k")).detach();
  const lease = await redis.lock().resume(claim, { ttlMs: 1500 });
  await expect.poll(() => renewals).toContainEqual({ key: "k", token: lease.token });
  await redis.admin.del("k");
  expect(await aborted(lease.signal)).toMatchObject({ code: "LOCK_LOST" });
});

test("detach and once report a key that was taken, and leave it to its new holder", async () => {
  const lock = redis.lock();
  const lease = await lock.acquire("k");
  const losses = record("loss");
  await redis.admin.set("k", "other");
  await expect(lease.detach()).rejects.toMatchObject({ code: "LOCK_LOST" });
  expect(losses).toMatchObject([{ reason: "taken" }]);
  const job = lock.once("job", () => redis.admin.set("job", "other"), { forMs });
  await expect(job).rejects.toMatchObject({ code: "LOCK_LOST" });
  expect(await redis.admin.mget("k", "job")).toEqual(["other", "other"]);
});

describe("through a proxy", () => {
  async function warmedUp(clientOptions = {}) {
    const { proxy, lock } = await redis.proxied({}, clientOptions);
    await lock.once("warm-up", nothing, { forMs });
    return { proxy, lock };
  }

  test.each([
    ["the client resends", {}],
    ["the client gives up", { maxRetriesPerRequest: 0 }],
  ])("the replies to detach and resume are lost, and %s: one claim, and one lease", async (_, clientOptions) => {
    const { proxy, lock } = await warmedUp(clientOptions);
    const first = await lock.acquire("k");
    const [, claim] = await Promise.all([proxy.loseNextReply(first.token), first.detach({ ttlMs: forMs })]);
    const [, lease] = await Promise.all([proxy.loseNextReply(/evalsha/i), lock.resume(claim)]);
    expect(await redis.admin.get("k")).toBe(lease.token);
    expect(await redis.lock().resume(claim)).toBeNull();
    expect(await lease.release()).toBe(true);
  });

  test("the reply that ends a run of once is lost: it has run, and others skip", async () => {
    const { proxy, lock } = await warmedUp();
    let lost: Promise<void> | undefined;
    const work = ({ token }: Lease) => {
      lost = proxy.loseNextReply(token);
    };
    expect((await lock.once("job", work, { forMs })).ran).toBe(true);
    await lost;
    expect((await redis.lock().once("job", nothing, { forMs })).ran).toBe(false);
  });

  test("Redis is silent during detach: it rejects, and no claim that nobody has keeps the key", async () => {
    const { proxy, lock } = await warmedUp();
    const lease = await lock.acquire("k", { ttlMs: forMs });
    const losses = record("loss");
    proxy.cut();
    await expect(lease.detach()).rejects.toMatchObject({ code: "LOCK_UNAVAILABLE" });
    expect(losses).toMatchObject([{ token: lease.token, reason: "unavailable" }]);
    expect(lease.signal.reason.message).toContain("Redis was unavailable");
    proxy.restore();
    await expect.poll(() => redis.admin.exists("k")).toBe(0);
  });
});

test("Redlock refuses once and resume by name, before it asks a server", async () => {
  const claim = await (await redis.lock().acquire("k")).detach();
  const redlock = new RedisLock([1, 2, 3].map((db) => redis.client({ db })));
  await expect(redlock.once("job", nothing, { forMs })).rejects.toThrow(/Redlock .* once/);
  await expect(redlock.resume(claim)).rejects.toThrow(/Redlock .* resume/);
  await expect(cronCoordinator(redlock).shouldRun("job", 1000)).rejects.toThrow(/Redlock/);
});

test("Redlock can lead, and refuses detach by name", async () => {
  // Databases stand in for servers: they share no keys.
  const redlock = new RedisLock([1, 2, 3].map((db) => redis.client({ db })));
  await expect(redlock.lead("k", (lease) => lease.detach())).rejects.toThrow(/Redlock .* detach/);
});

test("node-cron runs each firing on one of three schedulers", async () => {
  const outcomes = new Map<number, string[]>();
  const note = (date: Date, outcome: string) => outcomes.set(+date, [...(outcomes.get(+date) ?? []), outcome].sort());
  onTestFinished(() => cron.setRunCoordinator(undefined));
  for (let host = 0; host < 3; host++) {
    cron.setRunCoordinator(cronCoordinator(redis.lock()));
    const task = cron.schedule("* * * * * *", ({ date }) => note(date, "ran"), { name: "tick", distributed: true });
    task.on("execution:skipped", ({ date, reason }) => void note(date, String(reason)));
    onTestFinished(() => task.destroy());
  }
  const complete = () => [...outcomes.values()].filter((firing) => firing.length === 3);
  await expect.poll(() => complete().length).toBeGreaterThanOrEqual(2);
  for (const firing of complete()) expect(firing).toEqual(["not-elected", "not-elected", "ran"]);
});
