#!/usr/bin/env node
import { Command } from "commander";
import { describeError } from "../node/log.js";
import { VERSION } from "../node/version.js";
import { Refusal } from "../stock/refusal.js";
import { auditCommand } from "./audit.js";
import { compareCommand } from "./compare.js";
import { drillCommand } from "./drill.js";
import { ledgerCommand } from "./ledger.js";
import { lockCommand } from "./lock.js";
import { migrateCommand } from "./migrate.js";
import { reportCommand } from "./report.js";
import { serveCommand } from "./serve.js";
import { stockCommand } from "./stock.js";
import { upCommand } from "./up.js";
import { webhooksCommand } from "./webhooks.js";

const program = new Command("stocklock")
  .description("Sells limited stock from many nodes and never oversells.")
  .version(VERSION)
  .enablePositionalOptions();
const commands = [upCommand, serveCommand, migrateCommand, stockCommand, auditCommand, ledgerCommand, lockCommand];
for (const command of [...commands, reportCommand, webhooksCommand, compareCommand, drillCommand])
  program.addCommand(command());

try {
  await program.parseAsync();
} catch (error) {
  console.error(`stocklock: ${error instanceof Refusal ? error.detail : describeError(error)}`);
  process.exitCode ||= 1;
}
// A connection to a frozen server must not keep a finished command alive.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
