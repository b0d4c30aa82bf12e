import { BaseLock } from "./base-lock.js";
import { driverFor, type RedisClient } from "./drivers/choose.js";
import * as read from "./options.js";
import { redisBackend } from "./redis/topologies.js";

/** A fair, fenced lock on Redis. One instance serves every key. */
export class RedisLock extends BaseLock {
  /** A list of clients makes a Redlock over their servers. */
  constructor(client: RedisClient | readonly RedisClient[], options: read.LockOptions = {}) {
    const settings = read.settings(options);
    const clients = [client].flat();
    if (new Set(clients).size < clients.length) throw new TypeError("Redlock needs a different client for each server");
    super(redisBackend(clients.map(driverFor), settings), settings);
  }
}
