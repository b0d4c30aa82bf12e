// Compiled, never run: every kind of client that the lock takes passes its types.
import * as ioredis6 from "ioredis";
import * as ioredis5 from "ioredis5";
import * as iovalkey from "iovalkey";
import * as redis6 from "redis";
import * as redis5 from "redis5";
import { type RedisClient, RedisLock } from "../../src/lock/index.js";

const cluster = { rootNodes: [] };
const sentinel = { name: "primary", sentinelRootNodes: [] };

export const clients: RedisClient[] = [
  new ioredis6.Redis(),
  new ioredis6.Cluster([]),
  new ioredis5.Redis(),
  new ioredis5.Cluster([]),
  new iovalkey.Redis(),
  new iovalkey.Cluster([]),
  await redis6.createClient({ RESP: 2, keyPrefix: "app:" }).connect(),
  redis6.createClient().withTypeMapping({ [redis6.RESP_TYPES.BLOB_STRING]: Buffer }),
  await redis6.createCluster(cluster).connect(),
  await redis6.createSentinel(sentinel).connect(),
  await redis5.createClient({ RESP: 3 }).connect(),
  await redis5.createCluster(cluster).connect(),
  await redis5.createSentinel(sentinel).connect(),
];

new RedisLock(await redis6.createClient().connect());
new RedisLock(await redis5.createClient().connect());
new RedisLock([redis6.createClient(), redis5.createClient(), new ioredis6.Redis()]);

// @ts-expect-error A pool is refused.
new RedisLock(redis6.createClientPool());
// @ts-expect-error So is a legacy client.
new RedisLock(redis6.createClient().legacy());
// @ts-expect-error `await` is missing.
new RedisLock(redis6.createClient().connect());
