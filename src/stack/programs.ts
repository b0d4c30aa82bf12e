import { execFileSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";

export type Flavor = "mysql" | "mariadb";
export type ServerKind = "redis" | "nginx" | Flavor;

export const TITLES: Readonly<Record<ServerKind, string>> = {
  redis: "Redis",
  nginx: "nginx",
  mysql: "MySQL",
  mariadb: "MariaDB",
};

/** Written last into a conda folder, so that a half-finished install is never used. */
export const INSTALLED_MARK = "installed";

const SBIN_FOLDERS = ["/usr/local/sbin", "/usr/sbin", "/sbin", "/usr/libexec"];
// Homebrew does not link a versioned formula into PATH.
const HOMEBREW_FOLDERS = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"].map((prefix) =>
  join(prefix, "opt/mysql@8.4/bin"),
);

/** Where stocklock installs servers from conda-forge, a folder for each. */
export function condaFolder(env: NodeJS.ProcessEnv = process.env): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "stocklock", "servers");
}

export function findServer(kind: ServerKind, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const folders = serverFolders(env);
  if (kind === "redis") return executables(["redis-server", "valkey-server"], folders)[0];
  if (kind === "nginx") return executables(["nginx"], folders).map(skipCondaWrapper)[0];
  return executables(["mariadbd", "mysqld"], folders).find((program) => flavorOf(program) === kind);
}

export function requireServer(kind: ServerKind): string {
  const program = findServer(kind);
  if (program) return program;
  throw new Error(`${TITLES[kind]} was not found on PATH, in the sbin folders or in ${condaFolder()}.`);
}

/** The database to use when none is asked for: MariaDB only if it is there and MySQL is not. */
export function defaultFlavor(env: NodeJS.ProcessEnv = process.env): Flavor {
  return !findServer("mysql", env) && findServer("mariadb", env) ? "mariadb" : "mysql";
}

export function findOnPath(name: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  return executables([name], pathFolders(env))[0];
}

/** The script that makes a MariaDB data folder, preferably the one that came with this server. */
export function requireMariadbInstaller(server: string): string {
  const home = dirname(dirname(realpathSync(server)));
  const folders = [join(home, "bin"), join(home, "scripts"), ...pathFolders(process.env)];
  const [script] = executables(["mariadb-install-db"], folders);
  if (!script) throw new Error(`mariadb-install-db was not found beside ${server} or on PATH.`);
  return script;
}

function serverFolders(env: NodeJS.ProcessEnv): string[] {
  const system = env.STOCKLOCK_SERVER_PATH?.split(delimiter).filter(isAbsolute) ?? [
    ...pathFolders(env),
    ...SBIN_FOLDERS,
    ...HOMEBREW_FOLDERS,
  ];
  const own = condaFolder(env);
  const installed = (existsSync(own) ? readdirSync(own) : [])
    .filter((name) => existsSync(join(own, name, INSTALLED_MARK)))
    .map((name) => join(own, name, "bin"));
  return [...system, ...installed];
}

function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

function executables(names: string[], folders: string[]): string[] {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** conda's bin/nginx is a shell script that breaks on a path with spaces. */
function skipCondaWrapper(program: string): string {
  const prefix = dirname(dirname(program));
  const real = join(prefix, "sbin", "nginx");
  return existsSync(join(prefix, "conda-meta")) && isExecutable(real) ? real : program;
}

/** Asks the program, since `mysqld` is often MariaDB. Versions without JSON_TABLE do not count. */
function flavorOf(program: string): Flavor | undefined {
  let banner: string;
  try {
    banner = execFileSync(program, ["--no-defaults", "--version"], {
      encoding: "utf8",
      stdio: "pipe",
      timeout: 30_000,
    });
  } catch {
    return undefined;
  }
  const [, major = 0, minor = 0] = (/ Ver (\d+)\.(\d+)/.exec(banner) ?? []).map(Number);
  if (/ Ver .*MariaDB/.test(banner)) return major > 10 || (major === 10 && minor >= 6) ? "mariadb" : undefined;
  return major >= 8 ? "mysql" : undefined;
}
