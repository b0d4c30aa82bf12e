/** What the lock needs of a Redis client. An ioredis 5 or 6 `Redis` or `Cluster` fits. */
export interface LockClient {
  readonly status: string;
  readonly options: {
    readonly keyPrefix?: string | undefined;
    readonly autoResendUnfulfilledCommands?: boolean | undefined;
  };
  eval(lua: string, keyCount: number, ...keysAndArgs: (string | number)[]): Promise<unknown>;
  evalsha(sha: string, keyCount: number, ...keysAndArgs: (string | number)[]): Promise<unknown>;
}

/** A client of one server, as opposed to a cluster. */
export interface Connection extends LockClient {
  /** The current socket: a new one after each reconnection. */
  readonly stream?: { writableCorked: number; cork(): void; uncork(): void; unref(): unknown } | undefined;
  duplicate(options: object): Connection;
  subscribe(channel: string): Promise<unknown>;
  wait(replicas: number, timeoutMs: number): Promise<unknown>;
  on(event: "message", listener: (channel: string, message: string) => void): unknown;
  on(event: "connect" | "end" | "error", listener: () => void): unknown;
  disconnect(): void;
}
