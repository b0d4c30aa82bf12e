import { slotOf } from "./hash-slots.js";
import { FailoverWatch } from "./node-redis-failover.js";

/** What `createClient` of node-redis 5 or 6 returns. */
export interface NodeRedisClient {
  readonly isOpen: boolean;
  readonly isReady: boolean;
  sendCommand(command: string[], options?: object): Promise<unknown>;
}

/** What `createCluster` returns. */
export interface NodeRedisCluster {
  readonly isOpen: boolean;
  readonly slots: readonly ({ readonly master: { readonly address: string } } | undefined)[];
  nodeClient(node: object): NodeRedisClient | Promise<NodeRedisClient>;
  sendCommand(key: string, isReadonly: boolean, command: string[], options?: object): Promise<unknown>;
}

/** What `createSentinel` returns. */
export interface NodeRedisSentinel {
  readonly isOpen: boolean;
  readonly isReady: boolean;
  /** `sendCommand` is built on this. Nothing else shows the primary's client, or that a command is sent again. */
  _execute<T>(isReadonly: boolean, use: (primary: NodeRedisClient) => Promise<T>): Promise<T>;
}

export type NodeRedis = NodeRedisClient | NodeRedisCluster | NodeRedisSentinel;

/** How a command reaches the primary of its key. Keys come with their prefix. */
export interface Route {
  /** How often a command that may have run was sent again. Only a sentinel does that: the others reject it. */
  readonly resends: number;
  send(key: string, command: string[]): Promise<unknown>;
  serverOf(key: string): string | undefined;
  primaryOf(key: string): Promise<NodeRedisClient>;
}

/** The caller's defaults must not turn replies into buffers, abort a release, or let it overtake its grant. */
export const COMMAND_OPTIONS: object = { typeMapping: {}, abortSignal: undefined, asap: false };

export function routeFor(client: NodeRedis): Route {
  if ("slots" in client) return clusterRoute(client);
  return "_execute" in client ? new SentinelRoute(client) : directRoute(client);
}

function directRoute(client: NodeRedisClient): Route {
  return {
    resends: 0,
    send: (_key, command) => client.sendCommand(command, COMMAND_OPTIONS),
    serverOf: () => "primary",
    primaryOf: async () => client,
  };
}

function clusterRoute(cluster: NodeRedisCluster): Route {
  const nodeOf = (key: string) => cluster.slots[slotOf(key)]?.master;
  // node-redis 6, whose cluster has `isReady`, finds a new primary by itself.
  const failover = "isReady" in cluster ? undefined : new FailoverWatch(cluster);
  return {
    resends: 0,
    send(key, command) {
      const node = failover && nodeOf(key);
      const lost = node && failover.check(node);
      return lost ? Promise.reject(lost) : cluster.sendCommand(key, false, command, COMMAND_OPTIONS);
    },
    serverOf: (key) => nodeOf(key)?.address,
    async primaryOf(key) {
      const node = nodeOf(key);
      if (!node) throw new Error("the key's primary is not known");
      return await cluster.nodeClient(node);
    },
  };
}

class SentinelRoute implements Route {
  resends = 0;
  readonly #sentinel: NodeRedisSentinel;
  #lastHandedOver: Promise<void> = Promise.resolve();

  constructor(sentinel: NodeRedisSentinel) {
    this.#sentinel = sentinel;
  }

  send(_key: string, command: string[]): Promise<unknown> {
    let sendings = 0;
    return this.#inTurn((primary) => {
      if (++sendings > 1) this.resends++;
      return primary.sendCommand(command, COMMAND_OPTIONS);
    });
  }

  serverOf(): string {
    return "primary";
  }

  primaryOf(): Promise<NodeRedisClient> {
    return this.#inTurn(async (primary) => primary);
  }

  /**
   * In node-redis 5, commands of one instant each wait for the connection to be idle, and later ones overtake them.
   * So each begins once the one before has been handed to the connection.
   */
  #inTurn<T>(use: (primary: NodeRedisClient) => Promise<T>): Promise<T> {
    const before = this.#lastHandedOver;
    let handedOver: () => void;
    this.#lastHandedOver = new Promise((resolve) => (handedOver = resolve));
    const useAndTell = (primary: NodeRedisClient): Promise<T> => {
      handedOver();
      return use(primary);
    };
    return before.then(() => this.#sentinel._execute(false, useAndTell)).finally(() => handedOver());
  }
}
