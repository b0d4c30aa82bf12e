import type { Driver } from "../drivers/driver.js";
import type { Attempt, KeyStore } from "../key-store.js";
import { WaitingReaders } from "../modes/groups.js";
import type { Identity } from "../redis-key.js";
import { type GroupKeys, joinScript, leaveScript, stayScript } from "../scripts/group.js";
import { isYes, settleRelease, toAttempt } from "./replies.js";
import { sideKeys } from "./side-keys.js";

/** What the key holds while a group has it. Callers who disagree on the permits are two groups, and take turns. */
function groupName(permits: number): string {
  return permits === Infinity ? "stocklock:shared" : `stocklock:permits:${permits}`;
}

/** The permits of the group that this value names, if it names one. */
export function permitsOf(value: string): number | undefined {
  const [match, permits = Infinity] = /^stocklock:(?:shared|permits:(\d+))$/.exec(value) ?? [];
  return match ? Number(permits) : undefined;
}

/** One key with several holders. */
export class GroupKey implements KeyStore {
  readonly exclusive = false;
  readonly queues = true;
  readonly #driver: Driver;
  readonly #self: Identity;
  readonly #keys: GroupKeys;
  readonly #group: string;
  /** 0 for readers, who have no limit. */
  readonly #limit: number;
  readonly #readers = new WaitingReaders();

  constructor(driver: Driver, key: string, self: Identity, permits: number) {
    const { queue, fence, holders, owners } = sideKeys(driver, key);
    this.#driver = driver;
    this.#self = self;
    this.#keys = [key, queue, fence, holders, owners];
    this.#group = groupName(permits);
    this.#limit = permits === Infinity ? 0 : permits;
  }

  async acquire(token: string, ttlMs: number, waiters: number): Promise<Attempt> {
    const channel = waiters > 0 ? this.#self.channel : "";
    const hasTurn = Number(this.#readers.haveTurn);
    const reply = joinScript(this.#driver, this.#keys, [
      token,
      this.#group,
      ttlMs,
      channel,
      this.#limit,
      hasTurn,
      this.#self.owner,
    ]);
    const attempt = await toAttempt(this.#driver, reply);
    if (this.#limit === 0) this.#readers.note(attempt, waiters);
    return attempt;
  }

  renew(token: string, ttlMs: number): Promise<boolean> {
    return stayScript(this.#driver, this.#keys, [token, this.#group, ttlMs]).then(isYes);
  }

  release(token: string): Promise<boolean> {
    const leave = (): Promise<unknown> =>
      leaveScript(this.#driver, this.#keys, [token, this.#group, this.#self.channel]);
    return settleRelease(this.#driver, this.#keys[0], leave);
  }

  withdraw(token: string): Promise<boolean> {
    return this.release(token);
  }
}
