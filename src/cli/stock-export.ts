import { Command } from "commander";
import { EXPORT_COLUMNS, exportRows } from "../catalogue/export.js";
import { withSnapshotReader } from "../mysql/snapshot-reader.js";
import { itemPages } from "../stock/scan.js";
import { withDatabase } from "./database.js";
import { type TargetFlags, withTarget } from "./options.js";
import { printCsv } from "./spreadsheet.js";

export function exportCommand(): Command {
  return withTarget(new Command("export"))
    .description("stream the items, as they are at one instant, as a CSV that import reads back")
    .action((flags: TargetFlags) =>
      withDatabase(flags, (database) =>
        withSnapshotReader(database, (store) => printCsv(EXPORT_COLUMNS, exportRows(itemPages(store)))),
      ),
    );
}
