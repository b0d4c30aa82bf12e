import { randomUUID } from "node:crypto";
import type { LockClient } from "./client.js";
import { SideConnection } from "./side-connection.js";
import { connectionFor } from "./topologies/cluster.js";

const REOPEN_MS = 1000;
const REOPEN_AFTER_REFUSAL_MS = 60_000;

/** The channel on which Redis says that it is one of our tokens' turn. It only makes waiting faster. */
export class Inbox {
  readonly channel: string = `stocklock:wake:${randomUUID()}`;
  readonly #client: LockClient | undefined;
  readonly #wakers = new Map<string, () => void>();
  #connection: SideConnection | undefined;
  #subscribed: SideConnection | undefined;
  #reopenAt = 0;

  /** Without a client it never listens. */
  constructor(client?: LockClient) {
    this.#client = client;
  }

  get listening(): boolean {
    return this.#subscribed?.stale === false;
  }

  expect(token: string, wake: () => void): void {
    this.#wakers.set(token, wake);
  }

  forget(token: string): void {
    this.#wakers.delete(token);
  }

  /** Called whenever someone has to wait, so a lock that is never contended never opens a connection. */
  open(): void {
    if (!this.#client || this.#connection?.stale === false || performance.now() < this.#reopenAt) return;
    this.#reopenAt = performance.now() + REOPEN_MS;
    this.#connection?.close();
    // Any server of a cluster will do: a message reaches them all.
    const origin = connectionFor(this.#client, this.channel);
    if (!origin) return;
    const connection = new SideConnection(origin, this.#client);
    this.#connection = connection;
    connection.client.on("message", (_channel, token) => this.#wakers.get(token)?.());
    connection.client.subscribe(this.channel).then(
      () => {
        this.#subscribed = connection;
      },
      (error: Error) => {
        if (error.message.startsWith("NOPERM")) this.#reopenAt += REOPEN_AFTER_REFUSAL_MS;
        connection.close();
      },
    );
  }

  close(): void {
    this.#reopenAt = Infinity;
    this.#subscribed = undefined;
    this.#connection?.close();
  }
}
