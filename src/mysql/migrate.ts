import { readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { type Connection, createConnection, type RowDataPacket } from "mysql2/promise";
import { adoptionObstacle } from "./classic-table.js";
import { connectionOptions, errorCode, SESSION_SETUP } from "./connection.js";

const SQL_FOLDER = new URL("../../sql/", import.meta.url);
const WAIT_FOR_OTHERS_SECONDS = 600;

// DDL cannot be rolled back, but each statement is atomic. So a migration that was cut short is simply run again,
// and these errors mean that the first run got past the statement.
const ALREADY_DONE = [
  "ER_TABLE_EXISTS_ERROR",
  "ER_DUP_FIELDNAME",
  "ER_DUP_KEYNAME",
  "ER_CHECK_CONSTRAINT_DUP_NAME",
  "ER_SP_ALREADY_EXISTS",
];

/** A person has to act: trying again will not help. */
export class MigrationError extends Error {}

/** Applies the files of sql/ that the database lacks, and returns their names. With none, it only reads. */
export async function migrate(url: string, { repair = false } = {}): Promise<string[]> {
  const connection = await createConnection(connectionOptions(url));
  connection.on("error", () => {}); // The next statement reports it.
  try {
    await connection.query(`${SESSION_SETUP}, lock_wait_timeout = ${WAIT_FOR_OTHERS_SECONDS}`);
    if ((await pendingMigrations(connection, repair)).length === 0) return [];
    await takeTurn(connection);
    const pending = await pendingMigrations(connection, repair);
    if (pending[0]?.startsWith("001_")) await prepareFirstRun(connection);
    for (const name of pending) await apply(connection, name);
    return pending;
  } catch (error) {
    if (!errorCode(error).endsWith("ACCESS_DENIED_ERROR")) throw error;
    const advice = "Run `stocklock migrate` with a MYSQL_URL whose user may change the schema.";
    throw new MigrationError(`The schema is not current: ${(error as Error).message}. ${advice}`);
  } finally {
    // Also gives up the turn.
    await connection.end().catch(() => connection.destroy());
  }
}

/** What to add to an error that comes of an outdated or incomplete schema. */
export function migrationAdvice(error: unknown): string {
  const code = errorCode(error instanceof Error && error.cause);
  return /^ER_(NO_SUCH_TABLE|BAD_FIELD_ERROR|SP_DOES_NOT_EXIST)$/.test(code) ? ". Run `stocklock migrate` first." : "";
}

async function pendingMigrations(connection: Connection, repair: boolean): Promise<string[]> {
  const names = (await readdir(SQL_FOLDER)).filter((name) => /^\d{3}_\w+\.sql$/.test(name)).sort();
  const applied = await namesFrom(connection, "SELECT name FROM stocklock_migrations").catch((error: unknown) => {
    if (errorCode(error) === "ER_NO_SUCH_TABLE") return [] as string[];
    throw error;
  });
  const incomplete = repair ? await withMissingProcedure(connection, names) : [];
  return names.filter((name) => !applied.includes(name) || incomplete.includes(name));
}

/** A dump made without --routines has the tables, but not the procedures. */
async function withMissingProcedure(connection: Connection, names: string[]): Promise<string[]> {
  const sql = "SELECT routine_name AS name FROM information_schema.routines WHERE routine_schema = DATABASE()";
  const existing = await namesFrom(connection, sql);
  return names.filter((name) => {
    const procedure = /^CREATE PROCEDURE (\w+)/m.exec(scriptOf(name))?.[1];
    return procedure && !existing.includes(procedure);
  });
}

async function namesFrom(connection: Connection, sql: string): Promise<string[]> {
  const [rows] = await connection.query<RowDataPacket[]>(sql);
  return rows.map((row) => row.name);
}

function scriptOf(name: string): string {
  return readFileSync(new URL(name, SQL_FOLDER), "utf8");
}

/** Nodes that start together migrate one at a time. */
async function takeTurn(connection: Connection): Promise<void> {
  const sql = "SELECT GET_LOCK(LEFT(CONCAT('stocklock:', DATABASE()), 64), ?) AS granted";
  const [[row]] = await connection.query<RowDataPacket[]>(sql, [WAIT_FOR_OTHERS_SECONDS]);
  if (Number(row?.granted) !== 1) {
    throw new MigrationError(`Another process has been migrating for ${WAIT_FOR_OTHERS_SECONDS} s. Let it finish.`);
  }
}

async function prepareFirstRun(connection: Connection): Promise<void> {
  const obstacle = await adoptionObstacle(connection);
  if (obstacle) throw new MigrationError(`Cannot set up this database: ${obstacle}. Nothing was changed.`);
  await connection.query(
    `CREATE TABLE IF NOT EXISTS stocklock_migrations (
       name VARCHAR(128) NOT NULL PRIMARY KEY, applied_at DATETIME(3) NOT NULL) ENGINE = InnoDB`,
  );
}

async function apply(connection: Connection, name: string): Promise<void> {
  // A statement ends at a semicolon and a blank line, unless what follows is indented, as in a procedure.
  for (const statement of scriptOf(name).split(/;\r?\n\r?\n(?=\S)/)) {
    await connection.query(statement).catch((error: unknown) => {
      if (!ALREADY_DONE.includes(errorCode(error))) throw error;
    });
  }
  await connection.query("INSERT IGNORE INTO stocklock_migrations VALUES (?, UTC_TIMESTAMP(3))", [name]);
}
