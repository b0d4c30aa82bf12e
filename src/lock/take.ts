import type { Attempt, KeyStore } from "./key-store.js";
import { HeldLease, type Successors } from "./lease.js";
import type { Waiter } from "./waiting/waiters.js";

/** What `take` needs of the queue in which its caller is first. */
export interface Queue extends Successors {
  readonly key: string;
  readonly store: KeyStore;
  /** The UUID to put in the key, and how many callers wait for it here. */
  beginAttempt(): { token: string; waiters: number };
  admit(caller: Waiter, lease: HeldLease): void;
  /** Resolves when it is worth asking again: the holder has released, or some time has passed. */
  pause(caller: Waiter, attempt: Attempt): Promise<void> | undefined;
}

/** The first move: asks for the key until it is granted, or the caller has stopped waiting. */
export async function take(caller: Waiter, queue: Queue): Promise<void> {
  const { key, store } = queue;
  const { terms } = caller;
  while (caller.isWaiting) {
    const { token, waiters } = queue.beginAttempt();
    const sentAt = performance.now();
    const attempt = await store.acquire(token, terms.ttlMs, waiters); // SET key token NX PX ttl
    if (attempt.outcome === "granted" && canUse(caller, sentAt)) {
      return queue.admit(caller, new HeldLease({ key, store, token, fence: attempt.fence, sentAt }, terms, queue));
    }
    await queue.pause(caller, attempt);
  }
}

/** A grant that spent much of its TTL on the way is not used. Asking again gives it a full TTL. */
export function canUse(caller: Waiter, sentAt: number): boolean {
  return caller.isWaiting && performance.now() - sentAt <= caller.terms.ttlMs / 3;
}
