import { Database } from "../mysql/database.js";
import { mysqlStore } from "../mysql/store.js";
import { Lookups } from "../stock/lookups.js";
import { ItemQueues } from "../stock/queues.js";
import { type RoundObserver, Rounds } from "../stock/rounds.js";
import type { StockStore } from "../stock/store.js";
import { startSweeper } from "../stock/sweeper.js";
import { OptionalLock } from "./optional-lock.js";
import { connectRedis, type LockServers } from "./redis.js";
import type { Settings } from "./settings.js";

/** Everything of a node below HTTP. The command line changes stock through the same parts. */
export interface Core {
  redis: LockServers;
  /** Only with ON_REDIS_DOWN=continue. */
  optionalLock: OptionalLock | undefined;
  database: Database;
  store: StockStore;
  queues: ItemQueues;
  lookups: Lookups;
  /** Expires due holds in the background, until `close`. */
  startSweeping(): void;
  close(): Promise<void>;
}

export interface CoreObserver extends RoundObserver {
  degraded?(isDegraded: boolean): void;
}

export function createCore(settings: Settings, observer: CoreObserver): Core {
  const database = new Database(settings.mysqlUrl, settings.requestTimeoutMs);
  const store = mysqlStore(database);
  const terms = { ttlMs: settings.lockTtlMs, waitMs: settings.requestTimeoutMs };
  const redis = connectRedis(settings.redisUrl, terms, observer.failed);
  const optionalLock =
    settings.onRedisDown === "continue" ? new OptionalLock(redis.lock, (now) => observer.degraded?.(now)) : undefined;
  const lock = optionalLock ?? redis.lock;
  const queues = new ItemQueues(new Rounds({ node: settings.nodeName, lock, store, observer }), settings);

  let stopSweeping = () => {};
  function startSweeping(): void {
    stopSweeping = startSweeper(store, queues, observer.failed);
  }

  async function close(): Promise<void> {
    stopSweeping();
    await queues.idle();
    await redis.close();
    await database.close();
  }

  return {
    redis,
    optionalLock,
    database,
    store,
    queues,
    lookups: new Lookups(store, settings.requestTimeoutMs),
    startSweeping,
    close,
  };
}
