export function byId<Element extends HTMLElement = HTMLElement>(id: string): Element {
  return document.getElementById(id) as Element;
}

export type Tone = "good" | "warn" | "bad" | "";

/** Everything that the page shows goes in as text, never as markup. */
export function show(element: HTMLElement, text: string, tone: Tone = ""): void {
  if (element.textContent !== text) element.textContent = text;
  element.dataset.tone = tone;
}

const NEWS_MS = 10_000;
let fading: number | undefined;

/** Says what became of the user's last action, for a while. */
export function announce(news: string, tone: Tone = ""): void {
  show(byId("news"), news, tone);
  clearTimeout(fading);
  fading = setTimeout(() => show(byId("news"), ""), NEWS_MS);
}

export function figure(value: number | null | undefined, unit = ""): string {
  return value === null || value === undefined ? "–" : value.toLocaleString("en") + unit;
}

/** One of the colours of style.css, in the current scheme. */
export function color(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
