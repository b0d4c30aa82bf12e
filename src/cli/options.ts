import { type Command, InvalidArgumentError } from "commander";
import type { z } from "zod";
import { loadEnvironment } from "../node/environment.js";
import {
  describeSetting,
  type Flags,
  readSettings,
  type SettingName,
  type Settings,
  variableOf,
} from "../node/settings.js";
import { findRunningStack } from "../stack/running.js";

export interface TargetFlags extends Flags {
  data: string;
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
  return withSettings(command, names).option("--data <dir>", "the data folder of a running `up`", ".stocklock");
}

export async function targetSettings(flags: TargetFlags): Promise<Settings> {
  const environment = loadEnvironment();
  const running = await findRunningStack(flags.data);
  const mysqlUrl = flags.mysqlUrl ?? environment.MYSQL_URL ?? running?.mysqlUrl;
  if (!mysqlUrl) {
    throw new Error(`No \`stocklock up\` is running on ${flags.data}. Start one, name its --data, or set MYSQL_URL.`);
  }
  // Its Redis guards its own database only.
  const ownRedis = running?.mysqlUrl === mysqlUrl ? running.redisUrl : undefined;
  const redisUrl = flags.redisUrl ?? environment.REDIS_URL ?? ownRedis;
  return readSettings({ ...flags, mysqlUrl, redisUrl, nodeName: "cli" }, environment);
}

/** Checks an argument by the rule that HTTP uses for it. */
export function checkedBy<T>(schema: z.ZodType<T>): (text: string) => T {
  return (text) => {
    const result = schema.safeParse(text);
    if (!result.success) throw new InvalidArgumentError(`It ${result.error.issues[0]?.message}.`);
    return result.data;
  };
}
