import { AnySignal } from "../any-signal.js";
import type { Lease } from "../lease.js";
import type { Lock, Work } from "../lock.js";
import * as read from "../options.js";

/** `withLock` without a limit on the wait, again after each loss. */
export async function lead(
  lock: Lock,
  key: string,
  work: Work<Lease, unknown>,
  options: read.LeadOptions = {},
): Promise<void> {
  read.key(key);
  read.checkWork(work);
  read.checkNames(options, ["signal", "ttlMs", "maxHoldMs"]);
  const { signal } = options;

  while (!signal?.aborted) {
    let granted: Lease | undefined;
    const run = (lease: Lease): Promise<unknown> => {
      granted = lease;
      // Work that waits for the "abort" event would miss one that has already fired.
      signal?.throwIfAborted();
      return runUntilStopped(work, lease, signal);
    };
    try {
      await lock.withLock(key, run, { ...options, waitMs: Infinity });
      return;
    } catch (error) {
      const wasLost = granted?.signal.aborted;
      if (!wasLost && !signal?.aborted) throw error;
    }
  }
}

/** Gives the work a lease whose signal also aborts with `stop`. */
async function runUntilStopped(
  work: Work<Lease, unknown>,
  lease: Lease,
  stop: AbortSignal | undefined,
): Promise<unknown> {
  if (!stop) return await work(lease);
  const either = new AnySignal([lease, { signal: stop }]);
  try {
    return await work({
      key: lease.key,
      token: lease.token,
      fence: lease.fence,
      get signal() {
        return either.signal;
      },
      release: () => lease.release(),
      detach: (options) => lease.detach(options),
      [Symbol.asyncDispose]: () => lease[Symbol.asyncDispose](),
    });
  } finally {
    either.stopListening();
  }
}
