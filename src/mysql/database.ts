import { createPool, type Pool, type PoolConnection, type RowDataPacket } from "mysql2/promise";
import { withDeadline } from "../stock/deadline.js";
import { StoreError } from "../stock/store.js";
import { connectionOptions, SESSION_SETUP } from "./connection.js";

const MAX_WAITING_FOR_A_CONNECTION = 10_000;

/** Runs a statement and gives its first result set, each row as an array. */
export type Query = (sql: string, values?: unknown[]) => Promise<unknown[][]>;

/** A pool in which every wait has a deadline, and every failure says whether the statement may have run. */
export class Database {
  private readonly pool: Pool;
  private readonly prepared = new WeakSet<object>();

  constructor(
    url: string,
    private readonly timeoutMs: number,
  ) {
    try {
      this.pool = createPool({ ...connectionOptions(url), queueLimit: MAX_WAITING_FOR_A_CONNECTION });
    } catch (error) {
      throw new Error(`MYSQL_URL has a bad option: ${(error as Error).message}`);
    }
  }

  readonly query: Query = (sql, values) => this.session((query) => query(sql, values));

  /** Lends `work` one connection. Any failure discards it: a timed-out statement may still be running on it. */
  async session<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const connection = await this.connect().catch((error: unknown) => {
      throw new StoreError(error, false);
    });
    try {
      const result = await work((sql, values) => this.run(connection, sql, values));
      connection.release();
      return result;
    } catch (error) {
      connection.destroy();
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.pool.end().catch(ignore);
  }

  private async connect(): Promise<PoolConnection> {
    const connection = await this.borrow();
    if (this.prepared.has(connection.connection)) return connection;
    try {
      // Short lock waits: a row that someone has locked by hand must not tie up the pool.
      await this.run(connection, `${SESSION_SETUP}, innodb_lock_wait_timeout = 1, lock_wait_timeout = 2`);
    } catch (error) {
      connection.destroy();
      throw error;
    }
    this.prepared.add(connection.connection);
    return connection;
  }

  private borrow(): Promise<PoolConnection> {
    const borrowing = this.pool.getConnection();
    return this.inTime("No MySQL connection", borrowing, () => borrowing.then((late) => late.release(), ignore));
  }

  private async run(connection: PoolConnection, sql: string, values?: unknown[]): Promise<unknown[][]> {
    const statement = { sql, values, rowsAsArray: true };
    // A CALL is prepared, which spares both sides the escaping of its long JSON. It gives a list of result sets.
    const reply: Promise<unknown[]> = sql.startsWith("CALL")
      ? connection.execute<RowDataPacket[][]>(statement).then(([resultSets]) => resultSets)
      : connection.query(statement);
    try {
      const [rows] = await this.inTime("No answer from MySQL", reply);
      return Array.isArray(rows) ? rows : [];
    } catch (error) {
      throw new StoreError(error, true);
    }
  }

  /** mysql2's own `timeout` covers neither the wait for a connection nor the preparing of a statement. */
  private inTime<T>(problem: string, work: Promise<T>, onLate: () => unknown = ignore): Promise<T> {
    return withDeadline(this.timeoutMs, work, () => {
      onLate();
      return new Error(`${problem} within ${this.timeoutMs} ms`);
    });
  }
}

function ignore(): void {}
