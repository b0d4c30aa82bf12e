import { accessSync, constants, existsSync, linkSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { privateFolder, readIfPresent, writePrivate } from "./files.js";

const CLAIM_FILE = "up.json";

export const DEFAULT_DATA_DIR = ".stocklock";

export interface RunningStack {
  url: string;
  redisUrl: string;
  mysqlUrl: string;
  adminToken: string;
}

/** Which `up` has the data folder. `stack` is there once it is ready. */
interface Owner {
  pid: number;
  identity: string;
  stack?: RunningStack;
}

export interface Claim {
  /** Lets other commands find the stack. */
  publish(stack: RunningStack): void;
  release(): void;
}

/** The addresses of the `up` that is running on this data folder, if there is one. */
export function findRunningStack(dataDir: string): RunningStack | undefined {
  return liveOwner(join(dataDir, CLAIM_FILE))?.stack;
}

/** Takes the data folder for this process, or throws if another `up` has it. */
export function claimDataFolder(dataDir: string): Claim {
  const file = join(makeDataFolder(dataDir), CLAIM_FILE);
  const self: Owner = { pid: process.pid, identity: identityOf(process.pid) ?? "" };
  while (!createExclusively(file, JSON.stringify(self))) {
    const owner = liveOwner(file);
    if (owner) {
      const where = owner.stack ? `, ${owner.stack.url}` : "";
      throw new Error(
        `Another stocklock up (process ${owner.pid}${where}) is using ${resolve(dataDir)}. ` +
          "Stop it, or choose another folder with --data.",
      );
    }
    rmSync(file, { force: true });
  }
  return {
    publish: ({ url, redisUrl, mysqlUrl, adminToken }) =>
      writePrivate(file, JSON.stringify({ ...self, stack: { url, redisUrl, mysqlUrl, adminToken } })),
    release: () => rmSync(file, { force: true }),
  };
}

function makeDataFolder(dataDir: string): string {
  try {
    const isNew = !existsSync(dataDir);
    const dir = privateFolder(dataDir);
    accessSync(dir, constants.W_OK | constants.X_OK);
    if (isNew) writePrivate(join(dir, ".gitignore"), "*\n"); // it will hold passwords
    return dir;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const reason = code === "EEXIST" ? "it is a file" : code === "EACCES" ? "this user may not write there" : code;
    throw new Error(`Cannot keep data in ${resolve(dataDir)}: ${reason}. Choose another folder with --data.`);
  }
}

/** A hard link appears with its content, and only if the name is free. */
function createExclusively(file: string, text: string): boolean {
  const draft = `${file}.${process.pid}`;
  writePrivate(draft, text);
  try {
    linkSync(draft, file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

function liveOwner(file: string): Owner | undefined {
  const text = readIfPresent(file);
  try {
    const owner: Owner = JSON.parse(text ?? "");
    return owner.pid > 0 && identityOf(owner.pid) === owner.identity ? owner : undefined;
  } catch {
    return undefined; // no file, or one that a power cut left incomplete
  }
}

/** Undefined for a dead process. Ids are reused, so on Linux this is the time at which it started. */
function identityOf(pid: number): string | undefined {
  try {
    if (!existsSync("/proc/self/stat")) return process.kill(pid, 0) && "alive";
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, startTime] = [fields[0], fields[19]];
    return state === "Z" ? undefined : startTime;
  } catch {
    return undefined;
  }
}
