import { expect, onTestFinished, test } from "vitest";
import { record, useRedis } from "./harness.js";

const redis = useRedis();

test("probes at one instant all pass, and leave no key and no event", async () => {
  const events = record("acquire");
  const locks = [redis.lock(), redis.lock()];
  await Promise.all([...locks, ...locks].map((lock) => lock.probe()));

  await expect.poll(() => redis.admin.keys("*"), { timeout: 2000 }).toEqual([]);
  expect(events).toEqual([]);
});

test("an ACL user without +time: a probe fails and leaves no key, and even an endless wait ends", async () => {
  await redis.admin.acl("SETUSER", "timeless", "on", ">test", "~*", "+@all", "-time");
  onTestFinished(async () => void (await redis.admin.acl("DELUSER", "timeless")));
  const lock = redis.lock({}, redis.client({ username: "timeless", password: "test" }));

  await expect(lock.probe()).rejects.toMatchObject({ code: "LOCK_UNAVAILABLE", cause: expect.any(Error) });
  await expect.poll(() => redis.admin.keys("*"), { timeout: 2000 }).toEqual([]);
  const denied = { code: "LOCK_UNAVAILABLE", message: expect.stringMatching(/\btime\b/) };
  await expect(lock.acquire("k", { waitMs: Infinity })).rejects.toMatchObject(denied);
});
