/** What the lock needs of a Redis client. An ioredis 5 or 6 client fits. */
export interface LockClient {
  readonly status: string;
  readonly options: {
    readonly keyPrefix?: string | undefined;
    readonly autoResendUnfulfilledCommands?: boolean | undefined;
  };
  /** The current socket: a new one after each reconnection. */
  readonly stream?: { unref(): unknown } | undefined;
  eval(lua: string, keyCount: number, ...keysAndArgs: (string | number)[]): Promise<unknown>;
  evalsha(sha: string, keyCount: number, ...keysAndArgs: (string | number)[]): Promise<unknown>;
  duplicate(options: object): Subscriber;
}

export interface Subscriber {
  readonly stream?: { unref(): unknown } | undefined;
  subscribe(channel: string): Promise<unknown>;
  on(event: "message", listener: (channel: string, message: string) => void): unknown;
  on(event: "connect" | "end" | "error", listener: () => void): unknown;
  disconnect(): void;
}
