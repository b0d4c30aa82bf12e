const REDISCOVER_MS = 1000;

interface Node {
  readonly address: string;
  readonly client?: { readonly isReady: boolean; readonly socketEpoch: number };
}

/** The members of a cluster that the exported type does not ask for. */
interface Cluster {
  readonly masters: readonly Node[];
  readonly _slots?: { rediscover(startWith: object): Promise<unknown> };
}

/**
 * A cluster of node-redis 5 learns of a new primary only from a redirection, which a dead server never sends. It would
 * queue that server's commands forever. So they fail instead, which the lock retries, and a live server is asked.
 */
export class FailoverWatch {
  readonly #cluster: Cluster;
  #askAt = 0;

  constructor(cluster: object) {
    this.#cluster = cluster as Cluster;
  }

  /** An error if the connection to this primary is lost. */
  check({ address, client }: Node): Error | undefined {
    if (!client || client.isReady || client.socketEpoch === 0) return undefined;
    const live = this.#cluster.masters.find((node) => node.client?.isReady)?.client;
    if (performance.now() >= this.#askAt) {
      this.#askAt = performance.now() + REDISCOVER_MS;
      // If the first server does not answer, node-redis asks its root nodes.
      this.#cluster._slots?.rediscover(live ?? client).catch(() => {});
    }
    return new Error(`the connection to ${address} is lost`);
  }
}
