import type { LockClient } from "./client.js";
import type { Attempt, KeyStore } from "./key-store.js";
import { isYes, settleRelease, toAttempt } from "./replies.js";
import { acquireScript } from "./scripts/acquire.js";
import { releaseScript } from "./scripts/release.js";
import { renewScript } from "./scripts/renew.js";
import { sideKey } from "./side-keys.js";

/** The plain lock: one key with one holder, on one Redis. */
export class RedisKey implements KeyStore {
  readonly exclusive = true;
  readonly queues = true;
  readonly #client: LockClient;
  readonly #channel: string;
  readonly #key: string;
  readonly #queue: string;
  readonly #fence: string;

  constructor(client: LockClient, key: string, channel: string) {
    this.#client = client;
    this.#channel = channel;
    this.#key = key;
    this.#queue = sideKey(client, key, "queue");
    this.#fence = sideKey(client, key, "fence");
  }

  acquire(token: string, ttlMs: number, waiters: number): Promise<Attempt> {
    const channel = waiters > 0 ? this.#channel : "";
    const reply = acquireScript(this.#client, [this.#key, this.#queue, this.#fence], [token, ttlMs, channel]);
    return toAttempt(this.#client, reply);
  }

  renew(token: string, ttlMs: number): Promise<boolean> {
    return renewScript(this.#client, [this.#key], [token, ttlMs]).then(isYes);
  }

  release(token: string, heir = ""): Promise<boolean> {
    return settleRelease(this.#client, this.#key, (isRetry) =>
      releaseScript(this.#client, [this.#key, this.#queue], [token, this.#channel, isRetry ? "" : heir]),
    );
  }
}
