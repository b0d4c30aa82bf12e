import { randomUUID } from "node:crypto";
import type { LockClient, Subscriber } from "./client.js";

const REOPEN_MS = 1000;
const REOPEN_AFTER_REFUSAL_MS = 60_000;

/** The connection never reconnects by itself: its timer would keep a finished process alive. `open` replaces it. */
const SUBSCRIBER_OPTIONS = {
  retryStrategy: () => null,
  enableOfflineQueue: true,
  lazyConnect: false,
  disconnectTimeout: 100,
};

/** The channel on which Redis says that a key was handed to one of our tokens. It only makes waiting faster. */
export class Inbox {
  readonly channel: string = `stocklock:wake:${randomUUID()}`;
  readonly #client: LockClient;
  readonly #wakers = new Map<string, () => void>();
  #subscriber: Subscriber | undefined;
  #listening = false;
  #reopenAt = 0;

  constructor(client: LockClient) {
    this.#client = client;
  }

  get listening(): boolean {
    return this.#listening;
  }

  expect(token: string, wake: () => void): void {
    this.#wakers.set(token, wake);
  }

  forget(token: string): void {
    this.#wakers.delete(token);
  }

  /** Called whenever someone has to wait, so a lock that is never contended never opens a connection. */
  open(): void {
    if (this.#subscriber || performance.now() < this.#reopenAt) return;
    this.#reopenAt = performance.now() + REOPEN_MS;
    const subscriber = this.#client.duplicate(SUBSCRIBER_OPTIONS);
    this.#subscriber = subscriber;
    subscriber.on("connect", () => subscriber.stream?.unref());
    subscriber.on("message", (_channel, token) => this.#wakers.get(token)?.());
    subscriber.on("error", () => {}); // Rechecks carry on without it, and report a Redis that is away.
    subscriber.on("end", () => this.#drop(subscriber));
    subscriber.subscribe(this.channel).then(
      () => {
        this.#listening = this.#subscriber === subscriber;
      },
      (error: Error) => {
        if (error.message.startsWith("NOPERM")) this.#reopenAt += REOPEN_AFTER_REFUSAL_MS;
        if (this.#drop(subscriber)) subscriber.disconnect();
      },
    );
  }

  close(): void {
    this.#reopenAt = Infinity;
    const subscriber = this.#subscriber;
    if (subscriber && this.#drop(subscriber)) subscriber.disconnect();
  }

  #drop(subscriber: Subscriber): boolean {
    if (this.#subscriber !== subscriber) return false;
    this.#subscriber = undefined;
    this.#listening = false;
    return true;
  }
}
