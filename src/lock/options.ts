import { inspect } from "node:util";

export interface LockOptions {
  /** How long a key outlives its last renewal. Default 10,000. */
  ttlMs?: number | undefined;
  /** How long a caller waits for a key. 0 is one try; `Infinity` is no limit. Default 10,000. */
  waitMs?: number | undefined;
  /** Put before every key in Redis. Default "". */
  prefix?: string | undefined;
  /** How many callers may wait for one key here. The next is refused at once. Default 100,000. */
  maxWaiters?: number | undefined;
}

export interface AcquireOptions extends Pick<LockOptions, "ttlMs" | "waitMs"> {
  /** Cancels the wait. It has no effect on a lease that was granted. */
  signal?: AbortSignal | undefined;
  /** The lease is lost after this long. No limit by default. */
  maxHoldMs?: number | undefined;
  /** With false there is no watchdog, and the lease lapses after `ttlMs`. Default true. */
  renew?: boolean | undefined;
}

/** One call's options, checked and complete. */
export interface Terms {
  readonly ttlMs: number;
  readonly waitMs: number;
  readonly maxHoldMs: number;
  readonly renew: boolean;
  readonly signal: AbortSignal | undefined;
}

export interface Settings {
  readonly prefix: string;
  readonly maxWaiters: number;
  readonly defaults: Terms;
}

const DEFAULTS: Terms = { ttlMs: 10_000, waitMs: 10_000, maxHoldMs: Infinity, renew: true, signal: undefined };
const MIN_TTL_MS = 10;
/** Past this, Node's timers fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export function readSettings(options: LockOptions): Settings {
  checkNames(options, ["ttlMs", "waitMs", "prefix", "maxWaiters"]);
  const { prefix = "", maxWaiters = 100_000, ...defaults } = options;
  if (typeof prefix !== "string") throw wrongType("prefix", "a string", prefix);
  return { prefix, maxWaiters: whole("maxWaiters", maxWaiters, 1), defaults: readTerms(defaults, DEFAULTS) };
}

export function readTerms(options: AcquireOptions | undefined, defaults: Terms): Terms {
  if (options === undefined) return defaults;
  checkNames(options, ["ttlMs", "waitMs", "signal", "maxHoldMs", "renew"]);
  const { ttlMs = defaults.ttlMs, waitMs = defaults.waitMs, maxHoldMs = Infinity, renew = true, signal } = options;
  if (typeof renew !== "boolean") throw wrongType("renew", "true or false", renew);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw wrongType("signal", "an AbortSignal", signal);
  }
  return {
    ttlMs: whole("ttlMs", ttlMs, MIN_TTL_MS),
    waitMs: waitMs === Infinity ? waitMs : whole("waitMs", waitMs, 0),
    maxHoldMs: maxHoldMs === Infinity ? maxHoldMs : whole("maxHoldMs", maxHoldMs, 1),
    renew,
    signal,
  };
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  // Objects are not shown: one passed by mistake may be a configuration with a password in it.
  const shown = typeof value === "object" && value !== null ? "an object" : inspect(value, { maxStringLength: 40 });
  return new TypeError(`${name} must be ${expected}, not ${shown}`);
}

/** A misspelt option would otherwise fall back on its default without a word. */
function checkNames(options: object, known: string[]): void {
  if (typeof options !== "object" || options === null) throw wrongType("options", "an object", options);
  for (const name of Object.keys(options)) {
    if (!known.includes(name)) throw new TypeError(`Unknown option ${name}: the options are ${known.join(", ")}`);
  }
}

function whole(name: string, value: number, min: number): number {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (value >= min && value <= MAX_TIMER_MS) return Math.ceil(value);
  throw new RangeError(`${name} must be from ${min} to ${MAX_TIMER_MS}, not ${value}`);
}
