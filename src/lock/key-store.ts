export type Attempt =
  | { outcome: "granted"; fence: number }
  /** `unsure`: the key may be free after all, so even a single try should ask again. */
  | { outcome: "busy"; retryInMs: number; unsure?: boolean }
  | { outcome: "failed"; error: unknown; permanent: boolean };

/** The lock's three moves on one key. Waiting and leases know modes and topologies only through this. */
export interface KeyStore {
  /** False where a key can have several holders. */
  readonly exclusive: boolean;
  /** False where a token whose attempt fails is given up, and the next attempt needs a new one. */
  readonly queues: boolean;
  /** Never rejects. A busy key keeps a place for the token, unless `waiters`, the callers in its line, is 0. */
  acquire(token: string, ttlMs: number, waiters: number): Promise<Attempt>;
  /** False if the token no longer owns the key. Rejects if Redis could not say. */
  renew(token: string, ttlMs: number): Promise<boolean>;
  /** Gives up the key or the place in its queue. False only if the token is known not to have owned it. Never rejects. */
  release(token: string, heir?: string): Promise<boolean>;
}
