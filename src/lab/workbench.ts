import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { killAllLaunched } from "../stack/child.js";
import { ensureServers } from "../stack/install.js";
import { type MysqlServer, startMysql } from "../stack/mysql.js";
import type { Flavor } from "../stack/programs.js";

/** A temporary folder with a MySQL of its own. Nothing in the lab touches any other. */
export interface Workbench {
  readonly dir: string;
  readonly mysql: MysqlServer;
  close(): Promise<void>;
}

export async function openWorkbench(say: (line: string) => void, flavor?: Flavor): Promise<Workbench> {
  await ensureServers(["redis", "nginx", flavor ?? "database"], { say });
  const { dir, remove } = throwawayFolder();
  say("Starting a temporary database");
  const mysql = await startMysql({ dir: join(dir, "mysql"), flavor });
  return { dir, mysql, close: () => mysql.kill().then(remove) };
}

/** It is removed when the process exits, if not before. */
export function throwawayFolder(): { dir: string; remove(): void } {
  const dir = mkdtempSync(join(tmpdir(), "stocklock-lab-"));
  const remove = (): void => {
    process.off("exit", onExit);
    const removeAll = (): void => rmSync(dir, { recursive: true, force: true, maxRetries: 2 });
    try {
      removeAll();
    } catch {
      removeAll(); // A dying server made one more file.
    }
  };
  const onExit = (): void => {
    killAllLaunched();
    remove();
  };
  process.on("exit", onExit);
  return { dir, remove };
}
