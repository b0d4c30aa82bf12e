// A hot item's rate with a reader of the feed and a webhook receiver attached.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../dist/stack/until.js";
import { checkout, openCounter } from "./counter.js";
import { column, percentile, printTable, ratios, spread, takeTurns } from "./turns.js";

const HOT = { prefix: "hot" };

export async function events(context) {
  const [delivered, read] = [new Delays(), new Delays()];
  const env = {
    WEBHOOK_URL: await receiver(context, delivered),
    WEBHOOK_SECRET: `whsec_${randomBytes(24).toString("base64")}`,
  };
  const [plain, attached] = [await openCounter(context), await openCounter(context, { env })];
  const other = context.against && (await openCounter(context, checkout(context.against)));
  const stop = new AbortController();
  context.defer(() => stop.abort());

  async function sellWithBoth() {
    const run = await attached.sell(HOT);
    const endedAt = performance.now();
    const [[sold]] = await attached.database.query("SELECT sold FROM lock_test");
    await until("every order to arrive", () => delivered.orders >= sold && read.orders >= sold, 60_000);
    return { ...run, behind: performance.now() - endedAt, read: read.takeP99(), delivered: delivered.takeP99() };
  }
  void follow(attached, read, stop.signal);
  const runs = await takeTurns({
    nobody: () => plain.sell(HOT),
    "a reader and a receiver": sellWithBoth,
    ...(other && { "the other checkout": () => other.sell(HOT) }),
  });

  const rows = Object.entries(runs).map(([name, own]) => [
    name,
    spread(column(own, "rate")),
    own === runs.nobody ? "" : spread(ratios(own, runs.nobody, "rate")),
    ...["read", "delivered", "behind"].map((field) => (field in own[0] ? spread(column(own, field)) : "")),
  ]);
  const head = ["Attached", "Orders/s", "Ratio", "p99 ms to be read", "To be delivered", "Both caught up after, ms"];
  printTable("One hot item, with events", head, rows);
}

/** The time from a round's read, which is an event's timestamp, until the event has arrived. */
class Delays {
  orders = 0;
  #ms = [];

  add(events) {
    this.orders += events.filter(({ type }) => type === "order.created").length;
    if (events.length > 0) this.#ms.push(Date.now() - Date.parse(events[0].timestamp));
  }

  takeP99() {
    return percentile(this.#ms.splice(0), 0.99);
  }
}

async function receiver({ defer }, delays) {
  const server = createServer(async (req, res) => {
    delays.add(JSON.parse(Buffer.concat(await req.toArray())).data);
    res.writeHead(204).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

async function follow({ url, adminToken }, delays, signal) {
  const options = { headers: { authorization: `Bearer ${adminToken}` } };
  for (let after = ""; !signal.aborted; ) {
    const page = await fetch(`${url}/events?limit=1000&wait=2${after}`, options).then(
      (r) => r.json(),
      () => ({}),
    );
    if (page.events) {
      delays.add(page.events);
      after = `&after=${page.next}`;
    } else await sleep(50);
  }
}
