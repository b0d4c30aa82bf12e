import { join } from "node:path";
import { Redis } from "ioredis";
import { privateFolder } from "./files.js";
import { freePort, LOOPBACK } from "./ports.js";
import { requireServer } from "./programs.js";
import { PROBE_TIMEOUT_MS, type Server, startServer } from "./server.js";

export interface RedisOptions {
  dir: string;
  port?: number;
  /** More arguments for redis-server. They win over the defaults. */
  args?: string[];
  signal?: AbortSignal;
}

export type RedisServer = Server & { readonly url: string };

/** Starts a Redis that evicts nothing and saves nothing: it holds only locks. */
export async function startRedis(options: RedisOptions): Promise<RedisServer> {
  const dir = privateFolder(options.dir);
  const port = options.port ?? (await freePort());
  const defaults = ["--bind", LOOPBACK, "--port", String(port), "--save", "", "--maxmemory-policy", "noeviction"];
  const server = await startServer({
    name: "redis",
    port,
    command: requireServer("redis"),
    args: [...defaults, ...(options.args ?? [])],
    cwd: dir,
    logFile: join(dir, `redis-${port}.log`),
    probe: () => ping(port),
    signal: options.signal,
  });
  return Object.assign(server, { url: `redis://${LOOPBACK}:${port}` });
}

async function ping(port: number): Promise<void> {
  const client = new Redis(port, LOOPBACK, {
    lazyConnect: true,
    enableReadyCheck: false,
    retryStrategy: null,
    connectTimeout: PROBE_TIMEOUT_MS,
    commandTimeout: PROBE_TIMEOUT_MS,
    disconnectTimeout: 0,
  });
  let wantsPassword = false;
  const note = (error: unknown): void => {
    wantsPassword ||= String(error).includes("NOAUTH");
  };
  client.on("error", note);
  try {
    await client.connect();
    await client.ping();
  } catch (error) {
    note(error);
    if (!wantsPassword) throw error; // asking for a password is an answer too
  } finally {
    client.disconnect();
  }
}
