import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";

function table() {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).trim().split("\n");
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export function descendants(pid: number, rows = table()): number[] {
  return rows.filter((row) => row.parent === pid).flatMap((row) => [row.pid, ...descendants(row.pid, rows)]);
}

export function stillRunning(pids: number[]) {
  return table()
    .map((row) => row.pid)
    .filter((pid) => pids.includes(pid));
}

/** Runs a command in a process group of its own, as a shell does, and ends it with the test. */
export function run(command: string, args: string[], { cwd, env = {} }: { cwd: string; env?: NodeJS.ProcessEnv }) {
  const { PATH, HOME, XDG_CACHE_HOME, STOCKLOCK_SERVER_PATH } = process.env;
  const child = spawn(command, args, {
    cwd,
    env: { PATH, HOME, XDG_CACHE_HOME, STOCKLOCK_SERVER_PATH, ...env },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const pid = child.pid as number;
  let output = "";
  let ended = false;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const exited = once(child, "close").then(([code]) => {
    ended = true;
    return code;
  });
  onTestFinished(async () => {
    if (!ended) process.kill(-pid, "SIGKILL");
    await exited;
  });
  return {
    pid,
    exited,
    output: () => output,
    async printed(pattern: RegExp) {
      await expect.poll(() => ended || pattern.test(output), { timeout: 100_000 }).toBe(true);
      expect(output).toMatch(pattern);
      return pattern.exec(output) as RegExpExecArray;
    },
  };
}
