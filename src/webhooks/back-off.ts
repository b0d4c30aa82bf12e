import { setTimeout } from "node:timers/promises";

const FIRST_MS = 250;
const MAX_MS = 30_000;

/** The pause after this many failures in a row. It doubles up to a limit, and up to half is left out at random. */
export function backOffMs(failures: number): number {
  return Math.min(MAX_MS, FIRST_MS * 2 ** (failures - 1)) * (1 - Math.random() / 2);
}

/** Ends early, without an error, when `signal` aborts. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(ms, undefined, { signal }).catch(() => {});
}
