import type { LockClient } from "./client.js";
import { acquireScript } from "./scripts/acquire.js";
import { releaseScript } from "./scripts/release.js";
import { renewScript } from "./scripts/renew.js";
import { sideKey } from "./side-keys.js";
import { within } from "./within.js";

const RELEASE_ANSWER_MS = 1000;
const RELEASE_RETRY_DELAYS_MS = [50, 100, 200, 400, 800, 1600, 3200];

export type Attempt =
  | { outcome: "granted"; fence: number }
  | { outcome: "busy"; expiresInMs: number }
  | { outcome: "failed"; error: unknown; permanent: boolean };

/** The lock's three moves on one key. Waiting and leases know Redis only through this. */
export interface KeyStore {
  /** Never rejects. With `queue`, a busy key keeps a place for the token. */
  acquire(token: string, ttlMs: number, queue: boolean): Promise<Attempt>;
  /** False if the token no longer owns the key. Rejects if Redis could not say. */
  renew(token: string, ttlMs: number): Promise<boolean>;
  /** Gives up the key or the place in its queue. False only if the token is known not to have owned it. Never rejects. */
  release(token: string, heir?: string): Promise<boolean>;
}

/** One key on one Redis. */
export class RedisKey implements KeyStore {
  readonly #client: LockClient;
  readonly #channel: string;
  readonly #key: string;
  readonly #queue: string;
  readonly #fence: string;

  constructor(client: LockClient, key: string, channel: string) {
    const clientPrefix = client.options.keyPrefix ?? "";
    this.#client = client;
    this.#channel = channel;
    this.#key = key;
    this.#queue = sideKey(clientPrefix, key, "queue");
    this.#fence = sideKey(clientPrefix, key, "fence");
  }

  async acquire(token: string, ttlMs: number, queue: boolean): Promise<Attempt> {
    const channel = queue ? this.#channel : "";
    try {
      const reply = await acquireScript(this.#client, [this.#key, this.#queue, this.#fence], [token, ttlMs, channel]);
      // With `stringNumbers` the client returns digits.
      const [granted, value] = (reply as unknown[]).map(Number) as [number, number];
      if (granted === 1) return { outcome: "granted", fence: value };
      return { outcome: "busy", expiresInMs: value < 0 ? Infinity : value };
    } catch (error) {
      return { outcome: "failed", error, permanent: this.#isPermanent(error) };
    }
  }

  async renew(token: string, ttlMs: number): Promise<boolean> {
    return Number(await renewScript(this.#client, [this.#key], [token, ttlMs])) === 1;
  }

  release(token: string, heir = ""): Promise<boolean> {
    return within(RELEASE_ANSWER_MS, this.#release(token, heir, 0), true);
  }

  async #release(token: string, heir: string, retries: number): Promise<boolean> {
    const client = this.#client;
    const sentOn = client.status === "ready" ? client.stream : undefined;
    try {
      const owned = Number(await releaseScript(client, [this.#key, this.#queue], [token, this.#channel, heir])) === 1;
      // An answer on another socket is the answer to a resend, which finds the key already released.
      return owned || (sentOn !== undefined && sentOn !== client.stream);
    } catch (error) {
      // Trying on in the background spares the next holder the wait for the TTL.
      const delayMs = RELEASE_RETRY_DELAYS_MS[retries];
      if (delayMs !== undefined && !this.#isPermanent(error)) {
        setTimeout(() => this.#release(token, "", retries + 1), delayMs).unref();
      }
      return true;
    }
  }

  #isPermanent(error: unknown): boolean {
    return this.#client.status === "end" || /\b(NOAUTH|NOPERM|WRONGPASS|WRONGTYPE)\b/.test((error as Error).message);
  }
}
