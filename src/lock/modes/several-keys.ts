import { AnySignal } from "../any-signal.js";
import type { LockError } from "../errors.js";
import type { Lease, OwnLease } from "../lease.js";
import type { Terms } from "../options.js";

/** The right to several keys. It is lost as soon as one of them is. */
export interface MultiLease extends AsyncDisposable {
  /** Sorted, and without repeats. */
  readonly keys: readonly string[];
  /** One for each of `keys`. */
  readonly leases: readonly Lease[];
  /** Each key's fence. */
  readonly fences: Readonly<Record<string, number>>;
  readonly signal: AbortSignal;
  /** True if all were still held. Safe to repeat; never rejects. */
  release(): Promise<boolean>;
}

/** Takes all the keys or none, within one `waitMs`. Everyone takes them in sorted order, so none can deadlock. */
export async function takeInOrder(
  sortedKeys: readonly string[],
  terms: Terms,
  take: (key: string, terms: Terms) => Promise<OwnLease>,
): Promise<OwnLease[]> {
  const deadline = performance.now() + terms.waitMs;
  const leases: OwnLease[] = [];
  try {
    for (const key of sortedKeys) {
      leases.push(await take(key, { ...terms, waitMs: Math.max(0, Math.ceil(deadline - performance.now())) }));
    }
    const lost = leases.find((lease) => !lease.held);
    if (lost) throw lost.loss;
    return leases;
  } catch (error) {
    await Promise.all(leases.map((lease) => lease.release()));
    throw error;
  }
}

export class LeaseSet implements MultiLease {
  readonly keys: readonly string[];
  readonly leases: readonly OwnLease[];
  readonly fences: Readonly<Record<string, number>>;
  readonly #anyLoss: AnySignal;

  constructor(leases: readonly OwnLease[]) {
    this.keys = leases.map((lease) => lease.key);
    this.leases = leases;
    this.fences = Object.fromEntries(leases.map((lease) => [lease.key, lease.fence]));
    this.#anyLoss = new AnySignal(leases);
  }

  get signal(): AbortSignal {
    return this.#anyLoss.signal;
  }

  get loss(): LockError | undefined {
    return this.leases.find((lease) => lease.loss)?.loss;
  }

  readonly release = async (): Promise<boolean> => {
    const wereHeld = await Promise.all(this.leases.map((lease) => lease.release()));
    this.stopListening();
    return !wereHeld.includes(false);
  };

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
  }

  /** Not part of `MultiLease`. It is here to give JavaScript callers a clear error. */
  detach(): Promise<never> {
    return Promise.reject(new TypeError("detach takes one key, not a list of keys"));
  }

  /** A lease that was joined by re-entry lives on, and must not collect listeners. */
  stopListening(): void {
    this.#anyLoss.stopListening();
  }
}
