// A rolling deploy: some processes still use the old package, and some this one.
import { Mutex, RedlockMutex } from "redis-semaphore";
import Redlock4 from "redlock";
import Redlock5 from "redlock5";
import { describe, expect, test } from "vitest";
import { times } from "../support/client.js";
import { useGroup } from "./behaviours.js";

const RETRY = { retryCount: -1, retryDelay: 2, retryJitter: 2 };

/** Each takes the key, and returns its release. With `once`, it rejects if the key is held. */
const OLD = {
  "redlock 4": async (clients, key, once) => {
    const lock = await new Redlock4(clients, once ? { retryCount: 0 } : RETRY).lock(key, 10_000);
    return () => lock.unlock();
  },
  "redlock 5": async (clients, key, once) => {
    const lock = await new Redlock5(clients, once ? { retryCount: 0 } : RETRY).acquire([key], 10_000);
    return () => lock.release();
  },
  "redis-semaphore": async (clients, key, once) => {
    const options = { retryInterval: 2, ...(once && { acquireAttemptsLimit: 1 }) };
    const name = key.replace("mutex:", "");
    const mutex = clients.length > 1 ? new RedlockMutex(clients, name, options) : new Mutex(clients[0], name, options);
    await mutex.acquire();
    return () => mutex.release();
  },
};

describe.each(["single", "redlock"])("%s", (topology) => {
  const world = useGroup({ topology });

  test.each(Object.keys(OLD))("holders from %s and from here exclude each other", async (name) => {
    const key = `mutex:${name}`;
    const takeOld = (once) => OLD[name](world.there.clients, key, once);
    const releaseOld = await takeOld();
    expect(await world.here.lock.tryAcquire(key)).toBeNull();
    await releaseOld();
    await world.here.lock.withLock(key, () => expect(takeOld(true)).rejects.toThrow());

    const [counter] = world.here.clients;
    const increment = async () => counter.set(name, Number(await counter.get(name)) + 1);
    await times(4, async (n) => {
      for (let turn = 0; turn < 10; turn++) {
        if (n % 2) await world.here.lock.withLock(key, increment);
        // Under contention a Redlock of theirs may hold only a bare majority, and calls that a failed release.
        else await takeOld().then((release) => increment().then(() => release().catch(() => {})));
      }
    });
    expect(await counter.get(name)).toBe("40");
  });
});
