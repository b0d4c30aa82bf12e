import { Command } from "commander";
import { migrate } from "../mysql/migrate.js";
import { describeError } from "../node/log.js";
import { type TargetFlags, targetSettings, withTarget } from "./options.js";

export function migrateCommand(): Command {
  const command = new Command("migrate").description("bring the schema up to date, for nodes without DDL rights");
  return withTarget(command).action(async (flags: TargetFlags) => {
    const { mysqlUrl } = await targetSettings(flags);
    const applied = await migrate(mysqlUrl, { repair: true }).catch((error: unknown) => {
      throw new Error(`MYSQL_URL: ${describeError(error)}`);
    });
    for (const name of applied) console.log(`Applied ${name}`);
    console.log("The schema is current.");
  });
}
