import { setTimeout as sleep } from "node:timers/promises";
import { countProblem, isHopeless, LAB_RUSH, type Rush } from "../console/live/rush.js";
import type { Stack } from "../stack/stack.js";
import { sendLoad } from "./load.js";

/** autocannon sends each second's requests at once, so several waves share the second between them. */
const WAVES = 10;
const WAVE = { requests: LAB_RUSH.buyers / WAVES, rate: LAB_RUSH.perSecond / WAVES, connections: 10 };

/** Sends the buyers through nginx, and counts in `rush` their outcomes. */
export async function runRush({ url, adminToken }: Stack, rush: Rush): Promise<void> {
  const givingUp = new AbortController();
  const { signal } = givingUp;

  function onAnswer(status: number, body: string): void {
    if (status < 300) rush.sold += 1;
    else countProblem(rush, status, /"code":"(\w+)"/.exec(body)?.[1] ?? "unexpected_answer");
    if (isHopeless(rush)) givingUp.abort();
  }
  async function sendWave(index: number): Promise<void> {
    await sleep((index * 1000) / WAVES);
    if (!signal.aborted) await sendLoad({ url, sku: () => rush.sku, token: adminToken, onAnswer, signal, ...WAVE });
  }

  await Promise.allSettled(Array.from({ length: WAVES }, (_, index) => sendWave(index)));
  // A buyer who got no answer at all has not been counted yet.
  if (!signal.aborted) rush.failed = rush.buyers - rush.sold - rush.refused;
  rush.isOver = true;
}
