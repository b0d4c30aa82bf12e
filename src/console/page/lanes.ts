import type { Turn } from "../live/state.js";
import { byId, color, figure, show, type Tone } from "./dom.js";
import type { History, NodeHistory } from "./history.js";

const SILENT_AFTER_MS = 2000;
const TONES: Record<string, Tone> = { up: "good", "without Redis": "warn", unknown: "" };

/** What the lanes show: one item, from `end - spanMs` to `end`. */
export interface View {
  sku: string;
  end: number;
  spanMs: number;
  /** Without Redis, a node's silence says nothing about it. */
  hearsAll: boolean;
}

const lanes = new Map<string, HTMLElement>();

export function drawLanes({ nodes }: History, view: View): void {
  const names = [...nodes.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  if (names.length > lanes.size) byId("lanes").replaceChildren(...names.map(laneOf));
  for (const [name, node] of nodes) drawLane(laneOf(name), node, view);
}

function laneOf(name: string): HTMLElement {
  const lane =
    lanes.get(name) ?? (byId<HTMLTemplateElement>("lane").content.firstElementChild?.cloneNode(true) as HTMLElement);
  lane.dataset.node = name;
  lanes.set(name, lane);
  return lane;
}

function drawLane(lane: HTMLElement, { report, heardAt, turns }: NodeHistory, view: View): void {
  const part = (selector: string) => lane.querySelector(selector) as HTMLElement;
  const shown = [...turns.values()]
    .map((turn) => ({ ...turn, to: turn.to ?? report.at }))
    .filter(({ sku, from, to }) => sku === view.sku && to > view.end - view.spanMs && from < view.end);
  const silence = view.hearsAll ? "silent" : "unknown";
  const health = performance.now() - heardAt > SILENT_AFTER_MS ? silence : report.health;
  const [orders, lost] = [shown.reduce((all, turn) => all + turn.orders, 0), shown.filter((turn) => turn.lost).length];
  const summary = `${figure(orders)} orders, ${figure(shown.length)} turns${lost > 0 ? `, ${lost} lost` : ""}`;

  show(part("b"), report.node);
  show(part(".health"), health, TONES[health] ?? "bad");
  show(part("small"), summary);
  part("canvas").ariaLabel = `${report.node}: ${summary}`;
  drawTurns(part("canvas") as HTMLCanvasElement, shown, view);
}

function drawTurns(canvas: HTMLCanvasElement, turns: (Turn & { to: number })[], { end, spanMs }: View): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "600 11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const [held, lost, renewal, label] = ["accent", "bad", "warn", "on-accent"].map(color) as [
    string,
    string,
    string,
    string,
  ];
  const x = (time: number): number => Math.max(0, width * (1 - (end - time) / spanMs));

  for (const turn of turns) {
    const [left, length] = [x(turn.from), Math.max(turn.lost ? 3 : 0.5, x(turn.to) - x(turn.from))];
    pen.fillStyle = turn.lost ? lost : held;
    pen.fillRect(left, 6, length, height - 12);
    pen.fillStyle = renewal;
    for (const at of turn.renewedAt) pen.fillRect(x(at) - 1.5, 0, 3, height);
    const text = turn.lost ? "lease lost" : String(turn.orders);
    pen.fillStyle = label;
    if (length > 7 * text.length + 2) pen.fillText(text, left + length / 2, height / 2);
  }
}
