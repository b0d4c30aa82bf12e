import { type ReadonlySignal, signal } from "@preact/signals";

export type Tone = "good" | "warn" | "bad" | "plain";

export interface Notice {
  text: string;
  tone: Tone;
}

const SHOWN_MS = 10_000;

const current = signal<Notice>();
let hiding: number | undefined;

export const notice: ReadonlySignal<Notice | undefined> = current;

/** Shows the result of the user's last action. An error stays until it is dismissed. */
export function announce(text: string, tone: Tone = "good"): void {
  clearTimeout(hiding);
  current.value = { text, tone };
  if (tone !== "bad") hiding = setTimeout(dismiss, SHOWN_MS);
}

export function dismiss(): void {
  current.value = undefined;
}
