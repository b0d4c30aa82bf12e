import { hostname } from "node:os";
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
  /** Names this process to whoever inspects a key that it holds. Default: the host name and the process id. */
  owner?: string | undefined;
}

export interface AcquireOptions extends Pick<LockOptions, "ttlMs" | "waitMs"> {
  /** Cancels the wait. It has no effect on a lease that was granted. */
  signal?: AbortSignal | undefined;
  /** The lease is lost after this long. No limit by default. */
  maxHoldMs?: number | undefined;
  /** With false there is no watchdog, and the lease expires after `ttlMs`. Default true. */
  renew?: boolean | undefined;
  /** Joins the lease of an enclosing `withLock` on the same key, if there is one. Default false. */
  reentrant?: boolean | undefined;
  /** Shares the key with other readers. A plain holder excludes them all. Default false. */
  shared?: boolean | undefined;
  /** Makes the key a semaphore, which this many may hold at once. */
  permits?: number | undefined;
}

export interface DetachOptions {
  /** How long the key stays held, waiting for `resume`. Default: the lease's own `ttlMs`. */
  ttlMs?: number | undefined;
}

export type ResumeOptions = Pick<AcquireOptions, "ttlMs" | "maxHoldMs" | "renew">;

export interface OnceOptions extends Pick<AcquireOptions, "ttlMs" | "maxHoldMs" | "signal"> {
  /** After a run has finished, others skip the key until this long after the run began. */
  forMs: number;
}

export interface LeadOptions extends Pick<AcquireOptions, "ttlMs" | "maxHoldMs"> {
  /** Ends the wait, and aborts the leader's `lease.signal`. */
  signal?: AbortSignal | undefined;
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
  readonly owner: string;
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
const MAX_OWNER_LENGTH = 200;
/** Ten years. Redis keeps this time, and no timer does. */
const MAX_KEEP_MS = 10 * 366 * 86_400_000;
/** Past this, Node's timers fire at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

export function settings(options: LockOptions): Settings {
  checkNames(options, ["ttlMs", "waitMs", "prefix", "maxWaiters", "replicas", "owner"]);
  const { prefix = "", maxWaiters = 100_000, replicas = 0, owner = `${hostname()}:${process.pid}`, ...rest } = options;
  if (typeof prefix !== "string") throw wrongType("prefix", "a string", prefix);
  if (typeof owner !== "string" || owner === "" || owner.length > MAX_OWNER_LENGTH || /\p{Cc}/u.test(owner)) {
    throw wrongType("owner", `1 to ${MAX_OWNER_LENGTH} characters on one line`, owner);
  }
  return {
    prefix,
    maxWaiters: whole("maxWaiters", maxWaiters, 1),
    replicas: count("replicas", replicas, 0),
    owner,
    defaults: terms(rest, DEFAULTS),
  };
}

export function terms(options: AcquireOptions | undefined, defaults: Terms): Terms {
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

export function key(given: unknown): string {
  if (typeof given !== "string" || given === "") throw wrongType("key", "a non-empty string", given);
  return given;
}

/** Sorted, and without repeats. */
export function keys(given: Keys): [string, ...string[]] {
  const all: unknown[] = Array.isArray(given) ? [...new Set(given)].sort() : [given];
  if (all.length === 0 || all.length > MAX_KEYS) throw new RangeError(`Give 1 to ${MAX_KEYS} keys, not ${all.length}`);
  return all.map(key) as [string, ...string[]];
}

/** For how long a key is kept without a holder. */
export function keepMs(name: string, value: number, min: number): number {
  return whole(name, value, min, MAX_KEEP_MS);
}

export function checkWork(work: unknown): void {
  if (typeof work !== "function") throw wrongType("work", "a function", work);
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  // Objects are not shown: one passed by mistake may be a configuration with a password in it.
  const shown = typeof value === "object" && value !== null ? "an object" : inspect(value, { maxStringLength: 40 });
  return new TypeError(`${name} must be ${expected}, not ${shown}`);
}

/** A misspelt option would otherwise fall back on its default silently. */
export function checkNames(options: object, known: string[]): void {
  if (typeof options !== "object" || options === null) throw wrongType("options", "an object", options);
  for (const name of Object.keys(options)) {
    if (!known.includes(name)) throw new TypeError(`Unknown option ${name}: the options are ${known.join(", ")}`);
  }
}

function whole(name: string, value: number, min: number, max: number = MAX_TIMER_MS): number {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (value >= min && value <= max) return Math.ceil(value);
  throw new RangeError(`${name} must be from ${min} to ${max}, not ${value}`);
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
