import { LiveView } from "../console/live/live-view.js";
import type { Report } from "../console/live/state.js";
import type { Health } from "../http/actuator.js";
import { countEntries, withSnapshotReader } from "../mysql/snapshot-reader.js";
import { audit } from "../stock/audit/audit.js";
import { readSetOf } from "../stock/read-set.js";
import type { Core } from "./core.js";
import type { Settings } from "./settings.js";
import { succeedsWithin } from "./within.js";

const MAX_LISTED_ITEMS = 100;
/** The page must go on showing the nodes while MySQL is frozen. */
const ITEMS_WITHIN_MS = 700;

/** Connects the dashboard to the parts of a node. */
export function createDashboard(core: Core, settings: Settings, health: () => Promise<Health>): LiveView {
  const { database, reader, queues, redis } = core;
  return new LiveView({
    node: settings.nodeName,
    redis: redis.clients,
    // Shops may share a Redis, and its channels ignore the database number.
    channel: `stocklock:dashboard:${new URL(settings.mysqlUrl).pathname.slice(1)}`,
    isLab: settings.labUrl !== undefined,
    isDemo: settings.demo === true,
    health: () => health().then(inWords),
    queued: () => queues.waiting,
    async items(sku) {
      const listing = reader.items({ archived: false, limit: MAX_LISTED_ITEMS });
      const reading = Promise.all([listing, reader.read(readSetOf({ skus: [sku] }))]);
      if (!(await succeedsWithin(ITEMS_WITHIN_MS, reading))) throw new Error("MySQL did not answer");
      const [first, { items }] = await reading;
      const item = items.get(sku);
      return item && !first.some((one) => one.sku === sku) ? [...first, item] : first;
    },
    countEntries: () => countEntries(database),
    audit: () => withSnapshotReader(database, audit),
  });
}

function inWords({ status, components }: Health): Report["health"] {
  if (components?.db?.status === "DOWN") return "no MySQL";
  if (components?.redis?.status === "DOWN") return status === "UP" ? "without Redis" : "no Redis";
  return status === "UP" ? "up" : "not ready";
}
