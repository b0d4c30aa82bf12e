import type { Redis } from "ioredis";
import { RedisLock } from "../lock/index.js";
import { Database } from "../mysql/database.js";
import { mysqlStore } from "../mysql/store.js";
import { Lookups } from "../stock/lookups.js";
import { ItemQueues } from "../stock/queues.js";
import { type RoundObserver, Rounds } from "../stock/rounds.js";
import { startSweeper } from "../stock/sweeper.js";
import { connectRedis } from "./redis.js";
import type { Settings } from "./settings.js";

/** Everything of a node below HTTP. The command line changes stock through the same parts. */
export interface Core {
  redis: Redis;
  database: Database;
  queues: ItemQueues;
  lookups: Lookups;
  /** Expires due holds in the background, until `close`. */
  startSweeping(): void;
  close(): Promise<void>;
}

export function createCore(settings: Settings, observer: RoundObserver): Core {
  const database = new Database(settings.mysqlUrl, settings.requestTimeoutMs);
  const store = mysqlStore(database);
  const redis = connectRedis(settings.redisUrl, observer.failed);
  const lock = new RedisLock(redis, { ttlMs: settings.lockTtlMs, waitMs: settings.requestTimeoutMs });
  const queues = new ItemQueues(new Rounds({ node: settings.nodeName, lock, store, observer }), settings);

  let stopSweeping = () => {};
  function startSweeping(): void {
    stopSweeping = startSweeper(store, queues, observer.failed);
  }

  async function close(): Promise<void> {
    stopSweeping();
    await queues.idle();
    await lock.close();
    redis.disconnect();
    await database.close();
  }

  return { redis, database, queues, lookups: new Lookups(store, settings.requestTimeoutMs), startSweeping, close };
}
