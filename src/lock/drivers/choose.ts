import type { Driver } from "./driver.js";
import { IoredisDriver, isIoredis, type LockClient } from "./ioredis.js";

export type RedisClient = LockClient;

export function driverFor(client: RedisClient): Driver {
  if (isIoredis(client)) return new IoredisDriver(client);
  throw new TypeError("RedisLock needs an ioredis client, or a list of them");
}
