import { createConnection, type RowDataPacket } from "mysql2/promise";

export type Sql = (text: string, values?: unknown[]) => Promise<RowDataPacket[]>;

/** Lends `work` a connection of its own, as someone at the mysql prompt has: no pool, and no time limit. */
export async function atPrompt<T>(url: string, work: (sql: Sql) => Promise<T>): Promise<T> {
  const connection = await createConnection({ uri: url, dateStrings: true, jsonStrings: true });
  try {
    return await work(async (text, values) => (await connection.query<RowDataPacket[]>(text, values))[0]);
  } finally {
    connection.destroy();
  }
}
