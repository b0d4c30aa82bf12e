// The package managers here are shell scripts that record their arguments.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ensureServers } from "../../src/stack/install.js";
import { defaultFlavor, findServer } from "../../src/stack/programs.js";
import { tempDir } from "../support/stack.js";

function bareMachine(programs: Record<string, string>) {
  const bin = tempDir();
  const log = join(bin, "calls");
  for (const [name, body] of Object.entries({ sudo: 'exec "$@"', ...programs })) {
    const record = name === "sudo" ? "" : `echo "${name} $*" >> "${log}"`;
    writeFileSync(join(bin, name), `#!/bin/sh\n${record}\n${body}\n`, { mode: 0o755 });
  }
  const env = { PATH: bin, STOCKLOCK_SERVER_PATH: bin, HOME: tempDir() };
  const calls = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []);
  return { env, calls, say: () => {} };
}

const makeRedisIn = (folder: string) =>
  `/bin/mkdir -p "${folder}"; : > "${folder}/redis-server"; /bin/chmod +x "${folder}/redis-server"`;

test("with conda at hand, a missing server is installed from conda-forge, once and without asking", async () => {
  const machine = bareMachine({ micromamba: makeRedisIn("$4/bin"), "apt-get": "" });
  await ensureServers(["redis"], machine);
  await ensureServers(["redis"], machine);

  const prefix = join(machine.env.HOME, ".cache/stocklock/servers/redis");
  expect(machine.calls()).toEqual([
    `micromamba create --yes --prefix ${prefix} --override-channels --channel conda-forge redis-server`,
  ]);
  expect(findServer("redis", machine.env)).toBe(join(prefix, "bin/redis-server"));
});

test("a conda install that fails halfway is not used, and apt-get is offered", async () => {
  const machine = bareMachine({ conda: `${makeRedisIn("$4/bin")}; exit 1`, "apt-get": "" });
  await expect(ensureServers(["redis"], { ...machine, confirm: async () => false })).rejects.toThrow(
    "apt-get install -y redis-server",
  );
  expect(findServer("redis", machine.env)).toBeUndefined();
});

test("after a yes, apt-get installs what is missing", async () => {
  const machine = bareMachine({ "apt-get": makeRedisIn("$PATH") });
  await ensureServers(["redis"], { ...machine, confirm: async () => true });
  expect(machine.calls()).toEqual(["apt-get update", "apt-get install -y redis-server"]);
});

test.for([
  ["apt-get", "apt-get install -y nginx mariadb-server"],
  ["brew", "brew install nginx mysql@8.4"],
  ["dnf", "micromamba create -y -n stocklock -c conda-forge nginx mysql-server=8.4"],
])("with only %s and no consent, nothing runs and the error gives the command", async ([manager, command]) => {
  const machine = bareMachine({ [manager]: "" });
  await expect(ensureServers(["nginx", "database"], { ...machine, confirm: async () => false })).rejects.toThrow(
    command,
  );
  expect(machine.calls()).toEqual([]);
});

test("a mysqld that is really MariaDB counts as MariaDB, and one that is too old does not count", () => {
  const mariadb = bareMachine({ mysqld: 'echo "mysqld  Ver 10.11.6-MariaDB for Linux"' });
  expect(defaultFlavor(mariadb.env)).toBe("mariadb");
  expect(findServer("mysql", mariadb.env)).toBeUndefined();
  expect(findServer("mysql", bareMachine({ mysqld: 'echo "mysqld  Ver 5.7.44 for Linux"' }).env)).toBeUndefined();
});
