import type UPlot from "uplot";
import { byId, color } from "./dom.js";
import type { Totals } from "./history.js";

declare const uPlot: typeof UPlot;

const HEIGHT = 150;
const SPAN_SECONDS = 60;

/** Draws a line for each field, in the colour that it is given, the last on top. Returns the function that updates it. */
export function lineChart(id: string, colors: Partial<Record<keyof Totals, string>>): (totals: Totals[]) => void {
  const box = byId(id);
  const fields = Object.keys(colors) as (keyof Totals)[];
  const axis: UPlot.Axis = {
    stroke: () => color("muted"),
    grid: { stroke: () => color("line"), width: 1 },
    ticks: { show: false },
  };
  const chart = new uPlot(
    {
      width: box.clientWidth,
      height: HEIGHT,
      padding: [12, 14, 0, 0],
      cursor: { show: false },
      legend: { live: false, markers: { stroke: (_chart, at) => `var(--${colors[fields[at - 1] as keyof Totals]})` } },
      scales: {
        x: { time: false, range: [1 - SPAN_SECONDS, 0] },
        y: { range: (_chart, _min, max) => [0, Math.max(10, max * 1.1)] },
      },
      axes: [{ ...axis, size: 28, values: (_chart, ticks) => ticks.map((ago) => (ago ? `${ago} s` : "now")) }, axis],
      series: [
        {},
        ...fields.map((label) => ({
          label,
          width: 2,
          points: { show: false },
          stroke: () => color(colors[label] ?? ""),
        })),
      ],
    },
    [[], ...fields.map(() => [])],
    box,
  );
  new ResizeObserver(() => chart.setSize({ width: box.clientWidth, height: HEIGHT })).observe(box);
  return (totals) => {
    const secondsAgo = totals.map((_, at) => at + 1 - totals.length);
    chart.setData([secondsAgo, ...fields.map((field) => totals.map((second) => second[field]))]);
  };
}
