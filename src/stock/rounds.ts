import { setTimeout as sleep } from "node:timers/promises";
import { v7 as uuidv7 } from "uuid";
import { LockError } from "../lock/index.js";
import { type KeyedCommand, keyed, type Outcome } from "./commands.js";
import { type Decision, decide } from "./decide.js";
import { questionFor } from "./question.js";
import { Refusal, unavailable } from "./refusal.js";
import { type StockStore, StoreError, type Write, type WriteResult } from "./store.js";
import type { Ticket } from "./ticket.js";

export const LOCK_PREFIX = "lock:stock:";

const MAX_ROUND_SIZE = 500;
const MAX_REMEMBERED_ITEMS = 10_000;
const SETBACKS_BEFORE_WARNING = 8;
const MAX_PAUSE_MS = 100;
const LOCK_PATIENCE_MS = 750;

/** Why a round has to be done again, and what it means if that goes on. */
const SETBACKS = {
  stale: "every write finds the item changed. If its row was edited by hand, `stocklock audit` shows how",
  busy: "its row in lock_test is locked by an open transaction",
  unconfirmed: "MySQL confirms no write",
};
type Setback = keyof typeof SETBACKS;

/** The part of `RedisLock` that a round uses. */
export interface ItemLock {
  acquire(key: string): Promise<{ fence: number | null; release(): Promise<unknown> }>;
}

export interface RoundObserver {
  committed(write: Write, size: number): void;
  conflicted(): void;
  failed(error: unknown): void;
}

export interface RoundParts {
  node: string;
  lock: ItemLock;
  store: StockStore;
  observer: RoundObserver;
}

interface Round extends Decision {
  tickets: Ticket[];
}

/** Serves an item's queue a round at a time: lock, read, decide, write if nothing has changed, release. */
export class Rounds {
  /** Items whose last round sold, and left some. Only a hint: it chooses whether to lock before reading or after. */
  private readonly selling = new Set<string>();

  constructor(private readonly parts: RoundParts) {}

  /** Never rejects. Returns when every ticket has its answer. */
  async serve(sku: string, queue: ReadonlySet<Ticket>): Promise<void> {
    for (let setbacks = 0; queue.size > 0; ) {
      const serving = this.serveOnce(sku, queue, setbacks > 0);
      const setback: Setback | undefined = await serving.catch((error: unknown) => this.refuseAll(sku, queue, error));
      setbacks = setback ? setbacks + 1 : 0;
      if (setback && setbacks === SETBACKS_BEFORE_WARNING) this.parts.observer.failed(`"${sku}": ${SETBACKS[setback]}`);
      if (setbacks > 1) await sleep(Math.min(2 ** setbacks, MAX_PAUSE_MS));
    }
  }

  private async serveOnce(sku: string, queue: ReadonlySet<Ticket>, isRetry: boolean): Promise<Setback | undefined> {
    if (!this.selling.has(sku)) {
      // Refusals and replays write nothing, so they need no lock.
      const round = await this.plan(sku, queue, null);
      if (!round.write) return answer(round);
    }

    const impatience = setInterval(() => this.expireWithoutLock(sku), LOCK_PATIENCE_MS);
    const lease = await this.parts.lock.acquire(LOCK_PREFIX + sku).finally(() => clearInterval(impatience));
    try {
      const round = await this.plan(sku, queue, lease.fence);
      const result = round.write ? await this.commit(round, round.write, isRetry) : "committed";
      if (result !== "committed") return result;
      this.remember(sku, round.write);
      return answer(round);
    } finally {
      await lease.release();
    }
  }

  /** Lapsed stock must not wait for a dead node's lease. The version check makes this safe. */
  private async expireWithoutLock(sku: string): Promise<void> {
    const { store, node, observer } = this.parts;
    try {
      const snapshot = await store.read(questionFor(sku, [keyed({ type: "sweep", sku }, "")]));
      const { write } = decide(snapshot, [], { node, fence: null, newId: uuidv7 });
      if (write) await store.commit(write, { alone: true });
    } catch (error) {
      observer.failed(error);
    }
  }

  private async plan(sku: string, queue: ReadonlySet<Ticket>, fence: number | null): Promise<Round> {
    const taken = take(queue, MAX_ROUND_SIZE);
    const snapshot = await this.parts.store.read(questionFor(sku, requestsOf(taken)));
    // Whoever timed out during the read was told that nothing changed.
    const tickets = taken.filter((ticket) => ticket.isWaiting());
    return { tickets, ...decide(snapshot, requestsOf(tickets), { node: this.parts.node, fence, newId: uuidv7 }) };
  }

  private async commit({ tickets, outcomes }: Round, write: Write, alone: boolean): Promise<"committed" | Setback> {
    const { store, observer } = this.parts;
    const writers = tickets.filter((_, index) => isNewlyAccepted(outcomes[index]));
    const count = (writes: number) => {
      for (const ticket of writers) ticket.unconfirmedWrites += writes;
    };

    count(+1);
    let result: WriteResult;
    try {
      result = await store.commit(write, { alone });
    } catch (error) {
      const mayHaveRun = !(error instanceof StoreError) || error.mayHaveRun;
      if (!mayHaveRun) count(-1);
      if (!mayHaveRun || writers[0]?.unconfirmedWrites !== 1) throw error;
      // One more round finds these keys in the ledger or writes them again. The version check lets one write in.
      observer.failed(error);
      return "unconfirmed";
    }
    if (result === "committed") observer.committed(write, tickets.length);
    if (result === "stale") observer.conflicted();
    count(-1);
    return result;
  }

  private refuseAll(sku: string, queue: ReadonlySet<Ticket>, error: unknown): undefined {
    this.selling.delete(sku);
    this.parts.observer.failed(error);
    // Those who came late to a long wait for the lock still have time.
    if (error instanceof LockError && error.code === "LOCK_TIMEOUT") return;
    const refusal = unavailable(`${error instanceof LockError ? "Redis" : "MySQL"} is not available.`);
    for (const ticket of queue) ticket.answer(refusal);
  }

  private remember(sku: string, write: Write | undefined): void {
    if (this.selling.size >= MAX_REMEMBERED_ITEMS) this.selling.clear();
    const tookStock = write?.entries.some(({ type }) => type === "sale" || type === "hold");
    if (tookStock && write?.after.remaining !== 0) this.selling.add(sku);
    else this.selling.delete(sku);
  }
}

function take(queue: ReadonlySet<Ticket>, limit: number): Ticket[] {
  const taken: Ticket[] = [];
  for (const ticket of queue) {
    if (taken.length === limit) break;
    if (ticket.isWaiting()) taken.push(ticket);
  }
  return taken;
}

function requestsOf(tickets: Ticket[]): KeyedCommand[] {
  return tickets.map((ticket) => ticket.request);
}

function isNewlyAccepted(outcome: Outcome | undefined): boolean {
  return !(outcome instanceof Refusal) && outcome?.replayed === false;
}

function answer({ tickets, outcomes }: Round): undefined {
  for (const [index, outcome] of outcomes.entries()) if (outcome) tickets[index]?.answer(outcome);
}
