import { MAX_TIMER_MS } from "../options.js";

interface KeyEvents {
  wake(token: string): void;
  /** Nobody holds the key or waits for it. */
  onUnused(): void;
}

/** One key's holders and its queue. Holders expire by timers and not by a clock, so any fake timers move them on. */
export class MemoryKey {
  /** The permits of the current holders. Undefined for the plain lock. */
  permits: number | undefined;
  readonly #holders = new Map<string, { expiresAt: number; timer: NodeJS.Timeout }>();
  readonly #queue = new Set<string>();
  readonly #events: KeyEvents;

  constructor(events: KeyEvents) {
    this.#events = events;
  }

  holders(): { token: string; ttlMs: number }[] {
    const now = performance.now();
    return [...this.#holders].map(([token, { expiresAt }]) => ({
      token,
      ttlMs: Math.max(0, Math.round(expiresAt - now)),
    }));
  }

  /** Nobody enters ahead of the queue, except a reader whose turn has come. */
  acquire(token: string, ttlMs: number, permits: number | undefined, hasTurn: boolean): boolean {
    if (this.renew(token, ttlMs)) return true;
    const isFree = this.#holders.size === 0;
    const hasRoom = isFree || (permits === this.permits && this.#holders.size < (permits ?? 1));
    const [first = token] = this.#queue;
    if (!hasRoom || (first !== token && (isFree || !hasTurn))) return false;
    this.permits = permits;
    this.#hold(token, ttlMs);
    this.#queue.delete(token);
    if (this.#holders.size < (permits ?? 1)) this.#wakeFirst();
    return true;
  }

  enqueue(token: string): void {
    this.#queue.add(token);
  }

  renew(token: string, ttlMs: number): boolean {
    if (this.#holders.has(token)) this.#hold(token, ttlMs);
    return this.#holders.has(token);
  }

  replace(token: string, newToken: string, ttlMs: number): boolean {
    if (!this.#drop(token)) return false;
    this.#hold(newToken, ttlMs);
    return true;
  }

  release(token: string): boolean {
    const wasHeld = this.#drop(token);
    this.#queue.delete(token);
    this.#wakeFirst();
    if (this.#holders.size + this.#queue.size === 0) this.#events.onUnused();
    return wasHeld;
  }

  #hold(token: string, ttlMs: number): void {
    clearTimeout(this.#holders.get(token)?.timer);
    const expire = () => (ttlMs > MAX_TIMER_MS ? this.#hold(token, ttlMs - MAX_TIMER_MS) : this.release(token));
    const timer = setTimeout(expire, Math.min(ttlMs, MAX_TIMER_MS)).unref();
    this.#holders.set(token, { expiresAt: performance.now() + ttlMs, timer });
  }

  #drop(token: string): boolean {
    clearTimeout(this.#holders.get(token)?.timer);
    return this.#holders.delete(token);
  }

  #wakeFirst(): void {
    const [first] = this.#queue;
    if (first !== undefined) this.#events.wake(first);
  }
}
