import { Database } from "../mysql/connections/database.js";
import { countStore } from "../mysql/counts.js";
import { feedStore } from "../mysql/events/feed.js";
import { reportStore } from "../mysql/readers/report.js";
import { backgroundStore, roundStore, sharedReads, stockReader } from "../mysql/store.js";
import { connectRedis, type LockServers } from "../redis/connect.js";
import { RedisWatch } from "../redis/watch.js";
import type { Settings } from "../settings/settings.js";
import { Counts } from "../stock/counts/counts.js";
import { Feed } from "../stock/feed/feed.js";
import { idMaker } from "../stock/ids.js";
import { Lookups } from "../stock/lookups.js";
import { Pacer } from "../stock/pacer.js";
import { Reports } from "../stock/report/reports.js";
import { Loop } from "../stock/rounds/loop.js";
import type { CommandQueue } from "../stock/rounds/queue.js";
import type { RoundObserver } from "../stock/rounds/round.js";
import { Sweeper } from "../stock/rounds/sweeper.js";
import { StockService } from "../stock/service.js";
import type { StockReader } from "../stock/store.js";
import { FailFastLock } from "./item-lock/fail-fast-lock.js";
import { OptionalLock } from "./item-lock/optional-lock.js";
import { LostReplies } from "./monitoring/lost-replies.js";
import { stallReporter } from "./monitoring/stalls.js";

/** Everything of a node below HTTP. The command line changes stock through the same parts. */
export interface Core {
  stock: StockService;
  redis: LockServers;
  redisWatch: RedisWatch;
  /** Only with ON_REDIS_DOWN=continue. */
  optionalLock: OptionalLock | undefined;
  database: Database;
  reader: StockReader;
  queue: CommandQueue;
  pacer: Pacer;
  /** Expires due holds and numbers events in the background, until `close`. */
  startBackgroundWork(): void;
  close(): Promise<void>;
}

export interface CoreObserver extends Omit<RoundObserver, "stalled" | "unanswered"> {
  degraded?(isDegraded: boolean): void;
}

export function createCore(settings: Settings, observer: CoreObserver): Core {
  const { requestTimeoutMs } = settings;
  const database = new Database(settings.mysqlUrl, requestTimeoutMs);
  const store = roundStore(database, observer.failed);
  const reader = stockReader(database);
  const background = backgroundStore(database);

  const terms = { ttlMs: settings.lockTtlMs, waitMs: requestTimeoutMs, owner: settings.nodeName };
  const redis = connectRedis(settings.redisUrl, terms, observer.failed);
  const redisWatch = new RedisWatch(redis, requestTimeoutMs);
  const optionalLock =
    settings.onRedisDown === "continue" ? new OptionalLock(redis.lock, (now) => observer.degraded?.(now)) : undefined;

  const lostReplies = new LostReplies(background);
  const roundObserver: RoundObserver = {
    ...observer,
    unanswered: (write, size) => lostReplies.watch(write, () => observer.committed(write, size)),
    stalled: stallReporter(database, observer.failed),
  };
  const lock = optionalLock ?? new FailFastLock(redis.lock, redisWatch);
  const parts = { node: settings.nodeName, newId: idMaker(), lock, store, observer: roundObserver };
  const loop = new Loop(parts, settings.queueLimit);
  const pacer = new Pacer(() => loop.queue.waiting > 0);
  const sweeper = new Sweeper({ loop, store: background, pacer, onError: observer.failed });
  const lookups = new Lookups(reader, requestTimeoutMs, pacer);
  const feed = new Feed({ store: feedStore(database), requestTimeoutMs, pacer, onError: observer.failed });
  const reports = new Reports(reportStore(database), requestTimeoutMs, pacer);
  const counts = new Counts({
    loop,
    store: countStore(database.reads),
    pacer,
    timeoutMs: requestTimeoutMs,
    onError: observer.failed,
  });
  const lookUp = sharedReads(database.rounds.query);

  return {
    stock: new StockService({ loop, lookUp, lookups, counts, feed, reports, requestTimeoutMs }),
    redis,
    redisWatch,
    optionalLock,
    database,
    reader,
    queue: loop.queue,
    pacer,
    startBackgroundWork() {
      sweeper.start();
      feed.end.start();
    },
    async close() {
      feed.end.close();
      await sweeper.stop();
      await loop.idle();
      redisWatch.stop();
      await redis.close();
      await database.close();
    },
  };
}
