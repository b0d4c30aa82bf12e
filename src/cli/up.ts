import { Command, InvalidArgumentError, Option } from "commander";
import { loadEnvironment } from "../node/environment.js";
import { TOPOLOGIES } from "../stack/redis-group.js";
import { DEFAULT_DATA_DIR } from "../stack/running.js";
import { DEFAULT_NODE_PORTS, DEFAULT_PORT, DEFAULT_STOCK, runUp, type UpFlags } from "../stack/up.js";

const MAX_PORT = 65_535;
const MAX_NODES = 32;
const MAX_STOCK = 10 ** 15;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function upCommand(): Command {
  return new Command("up")
    .description("run Redis, MySQL, three nodes and nginx on loopback, until Ctrl-C")
    .option("--port <port>", "nginx's port", parsePort, DEFAULT_PORT)
    .addOption(
      new Option("--node-ports <a,b,c>", "the nodes' ports")
        .argParser(parsePorts)
        .default(DEFAULT_NODE_PORTS, DEFAULT_NODE_PORTS.join()),
    )
    .option("--data <dir>", "the folder for data and logs", parseFolder, DEFAULT_DATA_DIR)
    .option("--stock <n>", `set the default item's stock (at first ${DEFAULT_STOCK}, then left as it is)`, parseStock)
    .addOption(new Option("--database <server>", "the server for a new data folder").choices(["mysql", "mariadb"]))
    .addOption(new Option("--redis <topology>", "the Redis servers to start (single)").choices(TOPOLOGIES))
    .action((flags: UpFlags) => untilSignalled((signal) => runUp(flags, loadEnvironment(), console.log, signal)));
}

/** A repeated signal changes nothing: under `npm start` one Ctrl-C arrives twice, from the terminal and from npm. */
async function untilSignalled(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const stopping = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => stopping.abort());
  try {
    await work(stopping.signal);
  } catch (error) {
    if (!stopping.signal.aborted) throw error;
  }
}

function parseWholeNumber(text: string, least: number, most: number): number {
  const value = Number(text);
  if (/^\d+$/.test(text.trim()) && value >= least && value <= most) return value;
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
}

function parsePort(text: string): number {
  return parseWholeNumber(text, 1, MAX_PORT);
}

function parseStock(text: string): number {
  return parseWholeNumber(text, 0, MAX_STOCK);
}

function parsePorts(text: string): number[] {
  const ports = text.split(",").map(parsePort);
  if (ports.length > MAX_NODES) throw new InvalidArgumentError(`Give at most ${MAX_NODES} ports.`);
  if (new Set(ports).size < ports.length) throw new InvalidArgumentError("Give each node a port of its own.");
  return ports;
}

function parseFolder(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give the name of a folder.");
  return text;
}
