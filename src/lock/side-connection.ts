import type { Connection, LockClient } from "./client.js";

/** It never reconnects by itself: its timers would keep a finished process alive, and it could land on another server. */
const OPTIONS = {
  retryStrategy: () => null,
  sentinelRetryStrategy: () => null,
  failoverDetector: false,
  enableOfflineQueue: true,
  enableAutoPipelining: false,
  lazyConnect: false,
  disconnectTimeout: 100,
};

/** A connection of the lock's own, for what would block the caller's. It goes where `origin` is connected now. */
export class SideConnection {
  readonly client: Connection;
  readonly #origin: Connection;
  readonly #originSocket: unknown;

  constructor(origin: Connection, { options: { keyPrefix } }: LockClient) {
    this.#origin = origin;
    this.#originSocket = origin.stream;
    this.client = origin.duplicate({ ...OPTIONS, keyPrefix });
    this.client.on("connect", () => this.client.stream?.unref());
    this.client.on("error", () => {}); // Its commands report their own failures.
  }

  /** True once it has ended, or the caller's client has moved on, as in a failover. */
  get stale(): boolean {
    return this.client.status === "end" || this.#origin.status === "end" || this.#origin.stream !== this.#originSocket;
  }

  close(): void {
    if (this.client.status !== "end") this.client.disconnect();
  }
}
