// The lock beside redlock and redis-semaphore, each in three processes of its own.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { startRedis } from "../dist/stack/redis.js";
import { LIBRARIES } from "./lock-libraries.js";
import { column, percentile, printTable, ratios, spread, takeTurns } from "./turns.js";

const PROCESSES = 3;
const SECONDS = 3;
const [OWN] = Object.keys(LIBRARIES);

const LOADS = {
  contended: { title: "99 waiters on a key, no hold", callers: 99, holdMs: 0 },
  held: { title: "99 waiters on a key, 1 ms holds", callers: 99, holdMs: 1 },
  spread: { title: "A key for each of 99 callers", callers: 99, holdMs: 0, ownKeys: true },
};

export async function lock({ bench, defer, isWanted }) {
  const redis = await startRedis({ dir: join(bench.dir, "redis") });
  defer(() => redis.stop());
  const teams = Object.fromEntries(Object.keys(LIBRARIES).map((name) => [name, startTeam(name, redis, defer)]));

  for (const [name, load] of Object.entries(LOADS)) {
    if (!isWanted(name)) continue;
    const contenders = Object.fromEntries(Object.keys(teams).map((one) => [one, () => teams[one](load)]));
    const runs = await takeTurns(contenders, { warmUps: 1 });
    const rows = Object.entries(runs).map(([library, own]) => [
      library,
      ...["rate", "p99", "failed"].map((field) => spread(column(own, field))),
      library === OWN ? "" : spread(ratios(runs[OWN], own, "rate")),
    ]);
    printTable(load.title, ["Library", "Grants/s", "p99 wait, ms", "Gave up", `${OWN}'s rate against it`], rows);
  }

  if (!isWanted("crowd")) return;
  const crowds = [102, 10_002].map((callers) => [callers, () => teams[OWN]({ callers, holdMs: 0 })]);
  const rows = Object.entries(await takeTurns(Object.fromEntries(crowds), { warmUps: 1 })).map(([callers, own]) => [
    callers,
    ...["rate", "commandsPerGrant"].map((field) => spread(column(own, field))),
  ]);
  printTable("Redis's work, the commands in scripts included", ["Waiters", "Grants/s", "Commands per grant"], rows);
}

/** Returns the function that runs a load on the library's processes. */
function startTeam(library, redis, defer) {
  const workers = Array.from({ length: PROCESSES }, () => {
    const worker = fork(new URL("lock-worker.js", import.meta.url), [library, redis.url], {
      serialization: "advanced",
    });
    defer(() => worker.kill());
    return once(worker, "message").then(() => worker);
  });
  const countCommands = async () => Number(/total_commands_processed:(\d+)/.exec(await redis.call("INFO", "stats"))[1]);

  return async (load) => {
    const [team, before] = [await Promise.all(workers), await countCommands()];
    for (const worker of team) worker.send({ ...load, callers: load.callers / PROCESSES, seconds: SECONDS });
    const reports = await Promise.all(team.map(async (worker) => (await once(worker, "message"))[0]));
    const grants = reports.flatMap((report) => report.grants);
    if (!load.ownKeys) checkNoOverlap(library, grants);
    // Those who are served after the end are left out of the rate, but their wait counts.
    return {
      rate: grants.filter(({ inTime }) => inTime).length / SECONDS,
      p99: percentile([...column(grants, "waitMs"), ...reports.flatMap((report) => report.gaveUpAfterMs)], 0.99),
      failed: reports.flatMap((report) => report.gaveUpAfterMs).length,
      commandsPerGrant: ((await countCommands()) - before) / grants.length,
    };
  };
}

function checkNoOverlap(library, grants) {
  const inOrder = grants.toSorted((a, b) => a.from - b.from);
  if (inOrder.some((grant, at) => grant.from < inOrder[at - 1]?.to)) throw new Error(`${library} let two hold a key.`);
}
