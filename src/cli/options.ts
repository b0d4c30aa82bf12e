import { type Command, InvalidArgumentError, Option } from "commander";
import type { z } from "zod";
import { loadEnvironment } from "../settings/environment.js";
import {
  describeSetting,
  type Flags,
  readSettings,
  type SettingName,
  type Settings,
  variableOf,
} from "../settings/settings.js";
import { DEFAULT_DATA_DIR, findRunningStack } from "../stack/running.js";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface TargetFlags extends Flags {
  data?: string;
}

export function withSettings(command: Command, names: SettingName[]): Command {
  for (const name of names) {
    const variable = variableOf(name);
    command.option(`--${variable.toLowerCase().replaceAll("_", "-")} <value>`, `${variable}: ${describeSetting(name)}`);
  }
  return command;
}

/** For commands that work on a sale's servers: those of the URLs, or else those of a running `up`. */
export function withTarget(command: Command, names: SettingName[] = ["mysqlUrl"]): Command {
  return withSettings(command, names).option(
    "--data <dir>",
    `the data folder of a running \`up\` (default: ${DEFAULT_DATA_DIR})`,
  );
}

/** A flag wins over the environment, `--data` too. Settings that only a node uses are not looked at. */
export async function targetSettings({ data, ...flags }: TargetFlags): Promise<Settings> {
  const { MYSQL_URL, REDIS_URL, LOCK_TTL_MS, REQUEST_TIMEOUT_MS, ON_REDIS_DOWN } = loadEnvironment();
  const running = await findRunningStack(data ?? DEFAULT_DATA_DIR);
  const mysqlUrl = flags.mysqlUrl ?? (data ? running?.mysqlUrl : (MYSQL_URL ?? running?.mysqlUrl));
  if (!mysqlUrl) {
    throw new Error(
      data
        ? `No \`stocklock up\` is running on ${data}. Start one, or leave out --data to use MYSQL_URL.`
        : `MYSQL_URL is not set, and no \`stocklock up\` is running on ${DEFAULT_DATA_DIR}. Set MYSQL_URL, or give the --data of a running \`up\`.`,
    );
  }
  // A running `up` knows which Redis guards its database.
  const redisUrl = flags.redisUrl ?? (running?.mysqlUrl === mysqlUrl ? running.redisUrl : REDIS_URL);
  return readSettings({ mysqlUrl, redisUrl, nodeName: "cli" }, { LOCK_TTL_MS, REQUEST_TIMEOUT_MS, ON_REDIS_DOWN });
}

/** Checks an argument by the rule that HTTP uses for it. */
export function checkedBy<T>(schema: z.ZodType<T>): (text: string) => T {
  return (text) => {
    const result = schema.safeParse(text);
    if (!result.success) throw new InvalidArgumentError(`It ${result.error.issues[0]?.message}.`);
    return result.data;
  };
}

export function databaseOption(description: string): Option {
  return new Option("--database <server>", description).choices(["mysql", "mariadb"]);
}

/** The lab checks the name. It is loaded only when it is used, so that a production node never loads it. */
export function strategyOption(description: string): Option {
  return new Option("--strategy <name>", `${description}: none, local, spin, watchdog, sql, redis-stock or stocklock`);
}
