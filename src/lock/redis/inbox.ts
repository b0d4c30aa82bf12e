import { randomBytes } from "node:crypto";
import type { Driver, OwnConnection } from "../drivers/driver.js";
import type { WakeUps } from "../key-store.js";

const REOPEN_MS = 1000;
const REOPEN_AFTER_REFUSAL_MS = 60_000;
/** Without this limit, each lock that is dropped without `close` would leave a connection open. */
const IDLE_MS = 10_000;

/** The channel on which Redis says that it is the turn of one of our tokens. */
export class Inbox implements WakeUps {
  readonly channel: string = `stocklock:wake:${randomBytes(9).toString("base64url")}`;
  readonly #driver: Driver | undefined;
  readonly #wakers = new Map<string, () => void>();
  #connection: OwnConnection | undefined;
  #subscribed: OwnConnection | undefined;
  #reopenAt = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  /** Without a driver it never listens. */
  constructor(driver?: Driver) {
    this.#driver = driver;
  }

  get isListening(): boolean {
    return this.#subscribed?.isStale === false;
  }

  expect(token: string, wake: () => void): void {
    this.#wakers.set(token, wake);
  }

  forget(token: string): void {
    this.#wakers.delete(token);
  }

  /** The connection opens at the first wait, and closes when nobody has waited for a while. */
  listen(): void {
    this.#idleTimer?.refresh();
    if (this.#connection?.isStale === false || performance.now() < this.#reopenAt) return;
    this.#reopenAt = performance.now() + REOPEN_MS;
    this.#subscribe().catch((error: Error) => {
      if (error.message.startsWith("NOPERM")) this.#reopenAt += REOPEN_AFTER_REFUSAL_MS;
    });
  }

  close(): void {
    this.#reopenAt = Infinity;
    this.#disconnect();
  }

  #disconnect(): void {
    clearTimeout(this.#idleTimer);
    this.#connection?.close();
    this.#idleTimer = undefined;
    this.#connection = undefined;
    this.#subscribed = undefined;
  }

  async #subscribe(): Promise<void> {
    this.#disconnect();
    // Any server of a cluster will do: a message reaches them all.
    const connection = this.#driver?.connect?.(this.channel);
    if (!connection) return;
    this.#connection = connection;
    this.#idleTimer = setTimeout(() => this.#disconnect(), IDLE_MS).unref();
    try {
      await connection.subscribe(this.channel, (token) => this.#wakers.get(token)?.());
      this.#subscribed = connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }
}
