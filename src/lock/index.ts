export type { LockClient } from "./client.js";
export { LockError, type LockErrorCode, type LossReason } from "./errors.js";
export {
  type LockAcquireEvent,
  type LockLossEvent,
  type LockReleaseEvent,
  type LockRenewEvent,
  lockChannels,
} from "./events.js";
export type { Lease } from "./lease.js";
export type { AcquireOptions, LockOptions } from "./options.js";
export { RedisLock } from "./redis-lock.js";
