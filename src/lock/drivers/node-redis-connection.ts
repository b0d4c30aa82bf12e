import { COMMAND_OPTIONS, type NodeRedisClient } from "./node-redis-routes.js";

/** A client of one server, with the members that the exported type does not ask for. */
interface Client extends NodeRedisClient {
  readonly options?: { readonly socket?: object };
  /** Grows with each reconnection. */
  readonly socketEpoch: number;
  duplicate(options: object): Client;
  connect(): Promise<unknown>;
  subscribe(channel: string, listener: (message: string) => void): Promise<unknown>;
  on(event: "error", listener: (error: Error) => void): unknown;
  unref(): void;
  destroy(): void;
}

/** No timers, no moving to another server, and no share in the caller's cache: see `OwnConnection`. */
const OWN_OPTIONS = {
  pingInterval: undefined,
  commandOptions: { timeout: undefined },
  commandsQueueMaxLength: undefined,
  maintNotifications: "disabled",
  clientSideCache: undefined,
  emitInvalidate: false,
};

/** A copy of one of the caller's connections, which ends at its first failure. */
export class NodeRedisConnection {
  readonly #ending = new AbortController();
  readonly #opening: Promise<Client>;
  #own: Client | undefined;
  #hasOriginMoved = (): boolean => false;

  constructor(origin: Promise<NodeRedisClient>) {
    const { signal } = this.#ending;
    this.#opening = new Promise((resolve, reject) => {
      // node-redis 5 may never settle a `connect` that is interrupted.
      signal.addEventListener("abort", () => reject(signal.reason));
      origin.then((client) => this.#open(client as Client)).then(resolve, (error: unknown) => this.close(error));
    });
    this.#opening.catch(() => {}); // Its commands report their own failures.
  }

  get isOpen(): boolean {
    return !this.#ending.signal.aborted;
  }

  get isReady(): boolean {
    return this.#own?.isReady ?? false;
  }

  get isStale(): boolean {
    return !this.isOpen || this.#hasOriginMoved();
  }

  sendCommand(command: string[]): Promise<unknown> {
    return this.#opening.then((own) => own.sendCommand(command, COMMAND_OPTIONS));
  }

  subscribe(channel: string, onMessage: (message: string) => void): Promise<unknown> {
    return this.#opening.then((own) => own.subscribe(channel, onMessage));
  }

  close(reason: unknown = new Error("the lock's own connection is closed")): void {
    if (!this.isOpen) return;
    try {
      this.#own?.destroy();
    } catch {
      // node-redis 5 throws if the connection has ended already.
    }
    this.#ending.abort(reason);
  }

  async #open(origin: Client): Promise<Client> {
    const { signal } = this.#ending;
    signal.throwIfAborted();
    const epoch = origin.socketEpoch;
    this.#hasOriginMoved = () => !origin.isOpen || origin.socketEpoch !== epoch;
    // `destroy` misses a socket that is still connecting. The signal ends that one.
    const socket = { ...origin.options?.socket, reconnectStrategy: false, socketTimeout: undefined, signal };
    const own = origin.duplicate({ ...OWN_OPTIONS, socket });
    this.#own = own;
    // Not at once: node-redis is about to reject the commands with this error, which says more than `destroy`'s.
    own.on("error", (error) => void Promise.resolve().then(() => this.close(error)));
    own.unref();
    await own.connect();
    return own;
  }
}
