export type LockErrorCode = "LOCK_TIMEOUT" | "LOCK_UNAVAILABLE" | "LOCK_LOST" | "LOCK_CLOSED";

/** `expired`: not renewed in time. `taken`: the key was deleted or has another owner. `max_hold`: held too long. */
export type LossReason = "expired" | "taken" | "max_hold";

export class LockError extends Error {
  override readonly name = "LockError";
  readonly code: LockErrorCode;
  readonly key: string;

  constructor(code: LockErrorCode, key: string, problem: string, cause?: unknown) {
    super(`Lock ${JSON.stringify(key)} ${problem}`, cause === undefined ? undefined : { cause });
    this.code = code;
    this.key = key;
  }
}

const LOSSES: Record<LossReason, string> = {
  expired: "its lease expired",
  taken: "its key was deleted or taken by another owner",
  max_hold: "it was held for maxHoldMs",
};

export function lostError(key: string, reason: LossReason): LockError {
  return new LockError("LOCK_LOST", key, `was lost: ${LOSSES[reason]}`);
}

export function timeoutError(key: string, waitMs: number, neverExpires = false): LockError {
  const hint = neverExpires ? ". Its key never expires, so it holds other data, or a lock without a TTL" : "";
  return new LockError("LOCK_TIMEOUT", key, `was still held by someone else after ${waitMs} ms${hint}`);
}

export function starvedError(key: string, waitMs: number): LockError {
  return new LockError("LOCK_TIMEOUT", key, `was not granted within ${waitMs} ms: this process was too busy to ask`);
}

export function isTimeout(error: unknown): boolean {
  return error instanceof LockError && error.code === "LOCK_TIMEOUT";
}

/** The client is the caller's, so the lock may not close its connection. */
const SWITCHOVER_ADVICE =
  " (This server is a replica. To follow a switchover, an ioredis client needs the option" +
  ' reconnectOnError: (error) => error.message.includes("READONLY").' +
  " A node-redis client must connect again: client.destroy(); await client.connect())";

export function unavailableError(key: string, cause?: unknown): LockError {
  const detail = cause instanceof Error ? cause.message : "Redis did not answer in time";
  const advice = /\bREADONLY\b/.test(detail) ? SWITCHOVER_ADVICE : "";
  return new LockError("LOCK_UNAVAILABLE", key, `is unavailable: ${detail}${advice}`, cause);
}

export function closedError(key: string): LockError {
  return new LockError("LOCK_CLOSED", key, "cannot be acquired: this lock is closed");
}
