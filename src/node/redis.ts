import { readFileSync } from "node:fs";
import { connect as connectTls } from "node:tls";
import { Cluster, Redis, type RedisOptions } from "ioredis";
import { type LockOptions, RedisLock } from "../lock/index.js";
import { parseRedisUrl, type RedisAddress } from "./redis-url.js";

export type RedisClient = Redis | Cluster;

/** The servers of a REDIS_URL, whatever their topology, and a lock on them. */
export interface LockServers {
  lock: RedisLock;
  /** One, or a Redlock's several. */
  clients: RedisClient[];
  /** Resolves once the clients that a lock needs have passed `check`: the one, or a majority. */
  enoughPass(check: (client: RedisClient) => Promise<unknown>): Promise<void>;
  /** Those that are known now: a cluster's are found as it connects. */
  primaries(): Redis[];
  /** A wrong password or an untrusted certificate. Commands may fail without naming it. */
  refusal(): Error | undefined;
  close(): Promise<void>;
}

export function connectRedis(url: string, lockOptions: LockOptions, onError: (error: Error) => void): LockServers {
  const addresses = parseRedisUrl(url);
  let refusal: Error | undefined;
  const noteError = (error: Error): void => {
    if (/WRONGPASS|NOAUTH|certificate/.test(error.message)) refusal = error;
    onError(error);
  };
  const clients = addresses.map((address) => connect(address, noteError));
  const lock = new RedisLock(clients, { ...lockOptions, replicas: Number(addresses[0]?.options.replicas ?? 0) });
  return {
    lock,
    clients,
    enoughPass: (check) => majorityOf(clients.map(check)),
    primaries: () => clients.flatMap((client) => (client instanceof Cluster ? client.nodes("master") : client)),
    refusal: () => refusal,
    async close() {
      await lock.close();
      for (const client of clients) client.disconnect();
    },
  };
}

/** A client that comes back well within a lease, and piles up no commands while Redis is away. */
function connect(address: RedisAddress, onError: (error: Error) => void): RedisClient {
  const { kind, servers, name, db, username, password, options } = address;
  const retryStrategy = (attempt: number): number => Math.min(attempt * 25, 200);
  const tls = address.tls ? { ca: options.ca && readFileSync(options.ca) } : undefined;
  const common = {
    username,
    password,
    tls,
    family: Number(options.family ?? 0),
    maxRetriesPerRequest: 1,
    connectTimeout: 2000,
    socketTimeout: 2000,
    disconnectTimeout: 200,
  } satisfies RedisOptions;

  if (tls && kind !== "single") {
    // For these ioredis reports an untrusted certificate only as a closed connection.
    const probe = connectTls({ ...tls, ...servers[0], timeout: common.connectTimeout }, () => probe.end());
    probe.on("error", onError).on("timeout", () => probe.destroy());
  }
  if (kind === "cluster") {
    const cluster = new Cluster(servers, {
      redisOptions: common,
      clusterRetryStrategy: retryStrategy,
      enableOfflineQueue: false,
    });
    return cluster.on("error", onError).on("node error", onError);
  }
  if (kind === "single") return new Redis({ ...common, ...servers[0], db, retryStrategy }).on("error", onError);
  const sentinelPassword = options.sentinelPassword ?? password;
  return new Redis({
    ...common,
    db,
    retryStrategy,
    name,
    sentinels: servers,
    // A sentinel that has no password takes any for the user "default".
    sentinelUsername: options.sentinelUsername ?? (sentinelPassword && "default"),
    sentinelPassword,
    sentinelTLS: tls,
    enableTLSForSentinelMode: address.tls,
    sentinelRetryStrategy: retryStrategy,
    sentinelCommandTimeout: 500,
    failoverDetector: true,
  }).on("error", onError);
}

function majorityOf(checks: Promise<unknown>[]): Promise<void> {
  return new Promise((resolve, reject) => {
    let [passed, failed] = [0, 0];
    for (const check of checks) {
      check.then(
        () => ++passed > checks.length / 2 && resolve(),
        (error: unknown) => ++failed >= checks.length / 2 && reject(error),
      );
    }
  });
}
