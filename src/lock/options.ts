import { inspect } from "node:util";

export type Keys = string | readonly string[];

export interface LockOptions {
  /** How long a key outlives its last renewal. Default 10,000. */
  ttlMs?: number | undefined;
  /** How long a caller waits for a key. 0 is one try; `Infinity` is no limit. Default 10,000. */
  waitMs?: number | undefined;
  /** Put before every key in Redis. Default "". */
  prefix?: string | undefined;
  /** How many callers may wait for one key here. The next is refused at once. Default 100,000. */
  maxWaiters?: number | undefined;
  /** A grant or a renewal counts once this many replicas have it. Default 0. */
  replicas?: number | undefined;
  /** Names this process to whoever inspects a key: its tokens end in `@` and this name, URL-encoded. Default: none. */
  owner?: string | undefined;
}

export interface AcquireOptions extends Pick<LockOptions, "ttlMs" | "waitMs"> {
  /** Cancels the wait. It has no effect on a lease that was granted. */
  signal?: AbortSignal | undefined;
  /** The lease is lost after this long. No limit by default. */
  maxHoldMs?: number | undefined;
  /** With false there is no watchdog, and the lease lapses after `ttlMs`. Default true. */
  renew?: boolean | undefined;
  /** Joins the lease of an enclosing `withLock` on the same key, if there is one. Default false. */
  reentrant?: boolean | undefined;
  /** Shares the key with other readers. A plain holder excludes them all. Default false. */
  shared?: boolean | undefined;
  /** Makes the key a semaphore, which this many may hold at once. */
  permits?: number | undefined;
}

/** One call's options, checked and complete. */
export interface Terms {
  readonly ttlMs: number;
  readonly waitMs: number;
  readonly maxHoldMs: number;
  readonly renew: boolean;
  readonly reentrant: boolean;
  /** Undefined for the plain lock, and `Infinity` for readers. */
  readonly permits: number | undefined;
  readonly signal: AbortSignal | undefined;
}

export interface Settings {
  readonly prefix: string;
  readonly maxWaiters: number;
  readonly replicas: number;
  readonly tokenSuffix: string;
  readonly defaults: Terms;
}

const DEFAULTS: Terms = {
  ttlMs: 10_000,
  waitMs: 10_000,
  maxHoldMs: Infinity,
  renew: true,
  reentrant: false,
  permits: undefined,
  signal: undefined,
};
const MIN_TTL_MS = 10;
const MAX_KEYS = 1000;
/** Past this, Node's timers fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export function readSettings(options: LockOptions): Settings {
  checkNames(options, ["ttlMs", "waitMs", "prefix", "maxWaiters", "replicas", "owner"]);
  const { prefix = "", maxWaiters = 100_000, replicas = 0, owner = "", ...defaults } = options;
  if (typeof prefix !== "string") throw wrongType("prefix", "a string", prefix);
  if (typeof owner !== "string") throw wrongType("owner", "a string", owner);
  return {
    prefix,
    maxWaiters: whole("maxWaiters", maxWaiters, 1),
    replicas: count("replicas", replicas, 0),
    // Encoded, because a space ends a token in Redis's queue.
    tokenSuffix: owner && `@${encodeURIComponent(owner)}`,
    defaults: readTerms(defaults, DEFAULTS),
  };
}

export function readTerms(options: AcquireOptions | undefined, defaults: Terms): Terms {
  if (options === undefined) return defaults;
  checkNames(options, ["ttlMs", "waitMs", "signal", "maxHoldMs", "renew", "reentrant", "shared", "permits"]);
  const { ttlMs = defaults.ttlMs, waitMs = defaults.waitMs, maxHoldMs = Infinity, renew = true, signal } = options;
  const { reentrant = false, shared = false, permits } = options;
  if (flag("shared", shared) && permits !== undefined) throw new TypeError("shared cannot be combined with permits");
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw wrongType("signal", "an AbortSignal", signal);
  }
  return {
    ttlMs: whole("ttlMs", ttlMs, MIN_TTL_MS),
    waitMs: waitMs === Infinity ? waitMs : whole("waitMs", waitMs, 0),
    maxHoldMs: maxHoldMs === Infinity ? maxHoldMs : whole("maxHoldMs", maxHoldMs, 1),
    renew: flag("renew", renew),
    reentrant: flag("reentrant", reentrant),
    permits: shared ? Infinity : permits === undefined ? undefined : count("permits", permits, 1),
    signal,
  };
}

/** Sorted, and without repeats. */
export function readKeys(given: Keys): [string, ...string[]] {
  const keys: unknown[] = Array.isArray(given) ? [...new Set(given)].sort() : [given];
  if (keys.length === 0 || keys.length > MAX_KEYS)
    throw new RangeError(`Give 1 to ${MAX_KEYS} keys, not ${keys.length}`);
  for (const key of keys) if (typeof key !== "string" || key === "") throw wrongType("key", "a non-empty string", key);
  return keys as [string, ...string[]];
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

/** Unlike a time, a count is not rounded: 2.5 permits must not let in 3. */
function count(name: string, value: number, min: number): number {
  if (whole(name, value, min) !== value) throw new RangeError(`${name} must be a whole number, not ${value}`);
  return value;
}

function flag(name: string, value: boolean): boolean {
  if (typeof value !== "boolean") throw wrongType(name, "true or false", value);
  return value;
}
