import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { sql } from "./client.js";
import { flavor, rootUrl } from "./stack.js";

/** A relay in front of MySQL, for one test. It sees each statement, and can hold it back or change it. */
export async function tapMysql(url) {
  const statements = [];
  const hooks = [];
  const sockets = new Set();

  async function pass(chunk) {
    let text = chunk.toString("latin1");
    statements.push(text);
    for (const { word, hook } of hooks) if (text.includes(word)) text = (await hook(text)) ?? text;
    return Buffer.from(text, "latin1");
  }

  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    let inOrder = Promise.resolve();
    client.on("data", (chunk) => {
      inOrder = inOrder.then(async () => void server.write(await pass(chunk)));
    });
    server.pipe(client);
    for (const socket of [client, server]) {
      sockets.add(socket);
      socket.on("error", () => {}); // "close" follows.
    }
    client.on("close", () => server.destroy());
    server.on("close", () => client.destroySoon());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    relay.close();
  });

  return {
    url: Object.assign(new URL(url), { port: String(relay.address().port) }).href,
    /** How many statements so far contained `word`. */
    count: (word) => statements.filter((text) => text.includes(word)).length,
    /** A statement that contains `word` waits for `hook`, which may return another of the same length. */
    before: (word, hook) => void hooks.push({ word, hook }),
  };
}

/** How many rows MySQL reads during `work` from the tables of one database that grow with its history. */
export async function rowsReadDuring(url, work) {
  const isMysql = flavor() === "mysql";
  if (!isMysql) await sql(rootUrl(), "SET GLOBAL userstat = 1");
  const counter = isMysql
    ? `SELECT SUM(count_fetch) AS total FROM performance_schema.table_io_waits_summary_by_table
       WHERE object_schema = ? AND object_name <> 'lock_test'`
    : `SELECT SUM(rows_read) AS total FROM information_schema.table_statistics
       WHERE table_schema = ? AND table_name <> 'lock_test'`;
  const read = async () => Number((await sql(rootUrl(), counter, [new URL(url).pathname.slice(1)]))[0].total);
  const before = await read();
  await work();
  return (await read()) - before;
}
