import { AsyncLocalStorage } from "node:async_hooks";
import type { OwnLease } from "../lease.js";
import type { Terms } from "../options.js";

/** One for the process: before Node 24, every AsyncLocalStorage in use makes every promise dearer. */
const enclosing = new AsyncLocalStorage<readonly Stay[]>();

/** A lease for the length of a `withLock`, and of the calls that join it. The last to leave releases it. */
export class Stay {
  readonly lock: object;
  readonly lease: OwnLease;
  readonly permits: number | undefined;
  #users = 1;

  constructor(lock: object, lease: OwnLease, permits: number | undefined) {
    this.lock = lock;
    this.lease = lease;
    this.permits = permits;
  }

  /** A lost lease stays open, so that joining it fails, rather than taking the key anew in the middle of its work. */
  get open(): boolean {
    return this.#users > 0 && (this.lease.held || this.lease.loss !== undefined);
  }

  leave(): Promise<boolean> {
    this.#users -= 1;
    return this.#users === 0 ? this.lease.release() : Promise.resolve(this.lease.held);
  }

  join(): OwnLease {
    const { lease } = this;
    let left = false;
    this.#users += 1;
    const release = async (): Promise<boolean> => {
      if (left) return false;
      left = true;
      return await this.leave();
    };
    return {
      key: lease.key,
      token: lease.token,
      fence: lease.fence,
      get signal() {
        return lease.signal;
      },
      get held() {
        return !left && lease.held;
      },
      get loss() {
        return lease.loss;
      },
      release,
      [Symbol.asyncDispose]: async () => void (await release()),
    };
  }
}

/** Runs `work` so that calls made from it, at any depth, can find these stays. */
export function runInside<T>(stays: readonly Stay[], work: () => T): T {
  const outer = enclosing.getStore()?.filter((stay) => stay.open);
  return enclosing.run(outer ? [...outer, ...stays] : stays, work);
}

/** Joins the leases that enclosing calls hold on these keys. Undefined if they hold none of them. */
export function reenter(lock: object, keys: readonly string[], { permits }: Terms): OwnLease[] | undefined {
  const open = enclosing.getStore()?.filter((stay) => stay.lock === lock && stay.open) ?? [];
  // The outermost is the one that has the key in Redis, and says in which mode.
  const stays = keys.flatMap((key) => open.find((stay) => stay.lease.key === key) ?? []);
  if (stays.length === 0) return undefined;
  if (stays.length < keys.length) {
    throw new TypeError("reentrant needs all of its keys held already, or none: taking the rest now could deadlock");
  }
  for (const stay of stays) {
    if (stay.lease.loss) throw stay.lease.loss;
    if (stay.permits !== undefined && stay.permits !== permits) {
      throw new TypeError("reentrant cannot change a lease that is shared or has permits: others may hold the key too");
    }
  }
  return stays.map((stay) => stay.join());
}
