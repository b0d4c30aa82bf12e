import { Redis } from "ioredis5";
import { expect, onTestFinished, test } from "vitest";
import { RedisLock } from "../../src/lock/index.js";
import { startProxy } from "../../src/stack/proxy.js";
import { useRedis } from "./harness.js";

const redis = useRedis();

test.each([true, false])(
  "ioredis 5 with autoResendUnfulfilledCommands %s waits its turn, and survives lost replies",
  async (autoResendUnfulfilledCommands) => {
    const proxy = await startProxy(redis.server.port);
    const client = new Redis(proxy.port, "127.0.0.1", { autoResendUnfulfilledCommands }).on("error", () => {});
    const lock = new RedisLock(client, { ttlMs: 60_000 });
    onTestFinished(async () => {
      await lock.close();
      client.disconnect();
      await proxy.close();
    });

    const held = await redis.lock().acquire("report");
    const waiting = lock.withLock("report", () => "entered");
    await redis.listening(1);
    await held.release();
    expect(await waiting).toBe("entered");

    const [, lease] = await Promise.all([proxy.loseNextReply("report"), lock.acquire("report")]);
    const [, wasHeld] = await Promise.all([proxy.loseNextReply("report"), lease.release()]);
    expect(wasHeld).toBe(true);
    expect(await redis.admin.exists("report")).toBe(0);
  },
);
