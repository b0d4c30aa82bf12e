// Ten minutes at 2,000 connections, with a short run at 200 after each minute to hold it against.
import { openCounter } from "./counter.js";
import { column, figure, printTable, ratios, spread } from "./turns.js";

const MINUTES = 10;

export async function soak(context) {
  const { nodes, sell } = await openCounter(context);
  const usualLoad = { prefix: "hot" };
  await sell({ ...usualLoad, seconds: 10 });
  const [heavy, usual, rows] = [[], [], []];
  for (let minute = 1; minute <= MINUTES; minute++) {
    const run = await sell({ prefix: "hot", connections: 2000, seconds: 60, expected: [200, 503] });
    const memory = await Promise.all(nodes.map(megabytes));
    heavy.push(run);
    usual.push(await sell(usualLoad));
    const figures = [run.rate, run.p99, run.statuses[503] ?? 0, usual.at(-1).rate].map(figure);
    rows.push([minute, ...figures, memory.map(figure).join(", ")]);
  }
  printTable("2,000 connections", ["Minute", "Orders/s", "p99 ms", "503s", "Orders/s at 200", "Nodes, MB"], rows);
  console.log(
    `\n${spread(column(heavy, "rate"))} a second, ${spread(ratios(heavy, usual, "rate"))} of the rate at 200`,
  );
}

async function megabytes({ url }) {
  const text = await (await fetch(`${url}/actuator/prometheus`)).text();
  return Number(/^process_resident_memory_bytes (\d+)/m.exec(text)[1]) / 2 ** 20;
}
