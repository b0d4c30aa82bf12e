import type { State } from "../live/state.js";
import { wireButtons } from "./actions.js";
import { call, hasToken, Refused, setToken, takeTokenFromLink } from "./api.js";
import { lineChart } from "./charts.js";
import { announce, byId, show } from "./dom.js";
import { History } from "./history.js";
import { drawLanes } from "./lanes.js";
import { offerItems, showLedger, showRates, showStock, showVerdict } from "./panels.js";

const LOOK_EVERY_MS = 1000;
/** While the nodes cannot hear each other, each look shows only the one that nginx chose. */
const LOOK_AROUND_EVERY_MS = 250;
const LOOK_TIMEOUT_MS = 1200;
const LOST_AFTER_MS = 3000;
/** The timeline stops short of now, where other nodes' reports have not arrived yet. */
const REPORT_LAG_MS = 600;

const past = new History();
const charts = [
  lineChart("rate-chart", { failures: "bad", refusals: "warn", orders: "accent" }),
  lineChart("latency-chart", { p50: "good", p99: "accent" }),
];
const asked = new URLSearchParams(location.search).get("sku")?.trim().normalize();
let sku = asked ?? "default";
let state: State | undefined;
let timelineEnd = 0;
let answeredAt = performance.now();

async function look(): Promise<void> {
  state = await call<State>("GET", "dashboard/state", { sku }, LOOK_TIMEOUT_MS);
  answeredAt = performance.now();
  past.add(state);
  const { items, now } = state;
  // The buttons must not act on another item than the one that the link names.
  const item = items?.find((one) => one.sku === sku) ?? (asked ? undefined : items?.[0]);
  sku = item?.sku ?? sku;
  if (items) offerItems(items, sku);

  const totals = past.totals(now);
  showStock(item, items !== null);
  showRates(totals.at(-1));
  showVerdict(past.verdict, now);
  for (const update of charts) update(totals);
  if (!byId<HTMLInputElement>("paused").checked) timelineEnd = now - REPORT_LAG_MS;
  drawTimeline();
  showLedger(item).catch((error) => {
    // After any other failure the next look tries again.
    if (error instanceof Refused && [401, 403].includes(error.status)) announce(error.message, "bad");
  });
}

function drawTimeline(): void {
  const spanMs = Number(byId<HTMLSelectElement>("span").value);
  drawLanes(past, { sku, end: timelineEnd, spanMs, hearsAll: state?.hearsOthers !== false });
}

function showAccess(problem: string): void {
  show(byId("alert"), problem);
  byId("alert").hidden = problem === "";
  document.querySelector("main")?.classList.toggle("stale", problem !== "");
  byId("sign-in").hidden = hasToken();
  for (const button of document.querySelectorAll<HTMLButtonElement>("[data-admin]")) button.disabled = !hasToken();
  for (const part of document.querySelectorAll<HTMLElement>("[data-lab]")) part.hidden = !state?.isLab;
  for (const part of document.querySelectorAll<HTMLElement>("[data-demo]")) part.hidden = !state?.isDemo;
}

function explain(error: unknown): string {
  if (error instanceof Refused && error.status === 401) return "Looking needs the admin token here.";
  if (error instanceof Refused && error.status < 500) return error.message;
  return performance.now() - answeredAt > LOST_AFTER_MS ? "Connection lost. These figures are old. Trying again…" : "";
}

/** A hidden tab does not look, and so costs the nodes nothing. */
async function keepLooking(): Promise<void> {
  if (document.hidden) answeredAt = performance.now();
  else showAccess(await look().then(() => "", explain));
  const isSettled = state?.hearsOthers !== false && performance.now() - answeredAt < LOOK_TIMEOUT_MS;
  setTimeout(keepLooking, isSettled ? LOOK_EVERY_MS : LOOK_AROUND_EVERY_MS);
}

addEventListener("hashchange", takeTokenFromLink);
byId("span").addEventListener("change", drawTimeline);
byId("sku").addEventListener("change", () => {
  sku = byId<HTMLSelectElement>("sku").value;
});
byId<HTMLFormElement>("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(byId<HTMLInputElement>("token").value);
  byId<HTMLFormElement>("sign-in").reset();
});
wireButtons(
  () => sku,
  () => state?.isLab === true,
);
takeTokenFromLink();
void keepLooking();
