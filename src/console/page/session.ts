import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import { Transport } from "../../client/transport.js";
import type { Session } from "../answers.js";
import { explain, InputError } from "./errors.js";
import { announce } from "./notice.js";

// Who is signed in. The token stays in this tab's storage. Only signing in and out changes it: no failed request does.

const STORED_AS = "stocklock-token";
const TIMEOUT_MS = 8000;

export const SERVICE_URL: URL = new URL(".", location.href);

const current = signal<{ token: string; session: Session; clockOffsetMs: number }>();
const startFailure = signal<unknown>();

export const token: ReadonlySignal<string> = computed(() => current.value?.token ?? "");
/** Undefined until a node has answered. */
export const session: ReadonlySignal<Session | undefined> = computed(() => current.value?.session);
export const sessionFailure: ReadonlySignal<unknown> = startFailure;

/** What the page offers. The service checks each request again. */
export interface Rights {
  /** Read items, and find orders and holds by id, buyer or reference. */
  browse: boolean;
  /** Find orders and holds by item. */
  searchAll: boolean;
  /** See the Live screen. */
  watch: boolean;
  /** Read the ledger, the report and the webhooks, and export. */
  readBooks: boolean;
  /** Buy, refund and cancel holds. */
  sell: boolean;
  /** Change items, import and run the audit. */
  manage: boolean;
}

export const may: ReadonlySignal<Rights> = computed(() => {
  const { role = null, isApiOpen = false } = session.value ?? {};
  const browse = isApiOpen || role !== null;
  const readBooks = role === "admin" || role === "read";
  const sell = browse && role !== "read";
  return { browse, searchAll: role !== null, watch: isApiOpen || readBooks, readBooks, sell, manage: role === "admin" };
});

/** The time on the service's clock. */
export function serviceNow(): number {
  return Date.now() + (current.peek()?.clockOffsetMs ?? 0);
}

export async function startSession(): Promise<void> {
  addEventListener("hashchange", signInFromLink);
  startFailure.value = undefined;
  try {
    const stored = sessionStorage.getItem(STORED_AS) ?? "";
    const answer = await ask(stored);
    await signInFromLink();
    if (!current.value) keep(answer.role ? stored : "", answer);
    if (stored && !token.value) announce("Your token is no longer valid. Sign in again.", "bad");
  } catch (error) {
    startFailure.value = error;
  }
}

/** Rejects if the token is wrong, and then changes nothing. */
export async function signIn(typed: string): Promise<void> {
  const given = typed.trim().replace(/^Bearer\s+/i, "");
  const answer = /^[ -~\xa0-\xff]+$/.test(given) ? await ask(given) : undefined;
  if (!answer?.role) throw new InputError("That token is wrong. Use the shop's admin, API or read token.");
  keep(given, answer);
}

export function signOut(): void {
  const { session: last, clockOffsetMs = 0 } = current.value ?? {};
  if (last) keep("", { ...last, role: null, now: Date.now() + clockOffsetMs });
}

function ask(given: string): Promise<Session> {
  return new Transport({ url: SERVICE_URL, token: given, timeoutMs: TIMEOUT_MS }).get("/dashboard/session", {});
}

function keep(given: string, answer: Session): void {
  sessionStorage.setItem(STORED_AS, given);
  batch(() => {
    startFailure.value = undefined;
    current.value = { token: given, session: answer, clockOffsetMs: answer.now - Date.now() };
  });
}

/** `up` prints a link that ends in `#token=…`. The token is taken out of the address bar, where others could see it. */
async function signInFromLink(): Promise<void> {
  if (!location.hash.startsWith("#token=")) return;
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token") ?? "";
  history.replaceState(history.state, "", location.pathname + location.search);
  await signIn(given).catch((error) => announce(`The link did not sign you in. ${explain(error)}`, "bad"));
}
