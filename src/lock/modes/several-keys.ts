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

export function lossOf(leases: readonly OwnLease[]): LockError | undefined {
  return leases.find((lease) => lease.loss)?.loss;
}

export function combine(leases: readonly OwnLease[]): MultiLease {
  const release = async (): Promise<boolean> =>
    !(await Promise.all(leases.map((one) => one.release()))).includes(false);
  const controller = new AbortController();
  for (const { signal } of leases) signal.addEventListener("abort", () => controller.abort(signal.reason));
  return {
    keys: leases.map((lease) => lease.key),
    leases,
    fences: Object.fromEntries(leases.map((lease) => [lease.key, lease.fence])),
    get signal() {
      // Looking at a lease makes it notice a loss whose timer is late.
      for (const { signal } of leases) if (signal.aborted) controller.abort(signal.reason);
      return controller.signal;
    },
    release,
    [Symbol.asyncDispose]: async () => void (await release()),
  };
}
