import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { packageFile } from "../../src/stack/files.js";

export const ROOT = packageFile("");

/** Runs a program to its end and returns its output. It rejects unless the exit status is 0. */
export async function run(command: string, args: string[], cwd = ROOT, env = process.env) {
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd, env, timeout: 240_000 });
  return { stdout, stderr };
}

export async function buyOne(url: string) {
  const response = await fetch(`${url}/stock/decrement`, { method: "POST" });
  return { status: response.status, body: await response.json() };
}
