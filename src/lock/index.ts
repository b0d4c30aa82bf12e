/// <reference lib="esnext.disposable" preserve="true" />
export type { LockClient } from "./client.js";
export { LockError, type LockErrorCode, type LossReason } from "./errors.js";
export {
  type LockAcquireEvent,
  type LockLossEvent,
  type LockReleaseEvent,
  type LockRenewEvent,
  lockChannels,
} from "./events.js";
export type { LockState } from "./inspect.js";
export type { Lease } from "./lease.js";
export type { MultiLease } from "./modes/several-keys.js";
export type { AcquireOptions, LockOptions } from "./options.js";
export { type LeaseOn, RedisLock } from "./redis-lock.js";
