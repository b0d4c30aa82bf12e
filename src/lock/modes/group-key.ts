import type { LockClient } from "../client.js";
import type { Attempt, KeyStore } from "../key-store.js";
import { isYes, settleRelease, toAttempt } from "../replies.js";
import { type GroupKeys, joinScript, leaveScript, stayScript } from "../scripts/group.js";
import { sideKey } from "../side-keys.js";

/** What the key holds while a group has it. Callers who disagree on the permits are two groups, and take turns. */
function groupName(permits: number): string {
  return permits === Infinity ? "stocklock:shared" : `stocklock:permits:${permits}`;
}

/** The permits of the group that this value names, if it names one. */
export function permitsOf(value: string): number | undefined {
  const [match, permits = Infinity] = /^stocklock:(?:shared|permits:(\d+))$/.exec(value) ?? [];
  return match ? Number(permits) : undefined;
}

/** One key with several holders. Readers are a semaphore with `Infinity` permits. */
export class GroupKey implements KeyStore {
  readonly exclusive = false;
  readonly queues = true;
  readonly #client: LockClient;
  readonly #channel: string;
  readonly #keys: GroupKeys;
  readonly #group: string;
  readonly #limit: number;
  /** Readers who waited together enter together. Otherwise each would queue again, behind the next writer. */
  #readersInTurn = 0;

  constructor(client: LockClient, key: string, channel: string, permits: number) {
    this.#client = client;
    this.#channel = channel;
    this.#keys = [key, sideKey(client, key, "queue"), sideKey(client, key, "fence"), sideKey(client, key, "holders")];
    this.#group = groupName(permits);
    this.#limit = permits === Infinity ? 0 : permits;
  }

  async acquire(token: string, ttlMs: number, waiters: number): Promise<Attempt> {
    const channel = waiters > 0 ? this.#channel : "";
    const hasTurn = this.#readersInTurn > 0;
    const reply = joinScript(this.#client, this.#keys, [token, this.#group, ttlMs, channel, this.#limit, +hasTurn]);
    const attempt = await toAttempt(this.#client, reply);
    const readerEntered = attempt.outcome === "granted" && this.#limit === 0;
    this.#readersInTurn = readerEntered ? (hasTurn ? this.#readersInTurn : waiters) - 1 : 0;
    return attempt;
  }

  renew(token: string, ttlMs: number): Promise<boolean> {
    return stayScript(this.#client, this.#keys, [token, this.#group, ttlMs]).then(isYes);
  }

  release(token: string): Promise<boolean> {
    const leave = (): Promise<unknown> => leaveScript(this.#client, this.#keys, [token, this.#group, this.#channel]);
    return settleRelease(this.#client, this.#keys[0], leave);
  }
}
