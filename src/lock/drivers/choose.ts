import type { Driver } from "./driver.js";
import { IoredisDriver, isIoredis, type LockClient } from "./ioredis.js";
import { isNodeRedis, nodeRedisDriver } from "./node-redis.js";
import type { NodeRedis } from "./node-redis-routes.js";

/** A client of ioredis, iovalkey or node-redis. */
export type RedisClient = LockClient | NodeRedis;

export function driverFor(client: RedisClient): Driver {
  // First, since node-redis 4 in its legacy mode also has the methods of ioredis.
  if (isNodeRedis(client)) return nodeRedisDriver(client);
  if (isIoredis(client)) return new IoredisDriver(client);
  const hint = (client as unknown) instanceof Promise ? ", but got a promise: await it first" : "";
  throw new TypeError(`RedisLock needs a node-redis, iovalkey or ioredis client, or a list of them${hint}`);
}
