import { type Command, keyed, type Outcome } from "../commands.js";
import { overloaded } from "../refusal.js";
import { itemsOf } from "../scope.js";
import type { Snapshot } from "../store.js";
import { BasketRounds } from "./basket-rounds.js";
import { ItemRounds } from "./item-rounds.js";
import { type Patience, PendingCommand } from "./pending-command.js";
import type { RoundParts } from "./round.js";

/** A node accepts as many commands as fill this many queues, so that one stuck item leaves room for the others. */
const FULL_QUEUES_PER_NODE = 4;
/** The name of the queue for commands on several items. No item has an empty SKU. */
const BASKETS = "";

export interface Submission extends Patience {
  key: string;
  /** What was looked up about the command's hold or order. */
  found?: Pick<Snapshot, "holds" | "orders">;
  /** One of many commands on different items. They join the basket queue, to share rounds. */
  inBulk?: boolean;
}

/** One queue per item, and one for baskets. Each exists while commands wait in it. */
export class CommandQueues {
  private readonly queues = new Map<string, Set<PendingCommand>>();
  private readonly serving = new Set<Promise<void>>();
  private readonly itemRounds: ItemRounds;
  private readonly basketRounds: BasketRounds;
  private waitingCount = 0;

  /** `queueLimit` commands may wait in one queue. */
  constructor(
    private readonly parts: RoundParts,
    private readonly queueLimit: number,
  ) {
    this.itemRounds = new ItemRounds(parts);
    this.basketRounds = new BasketRounds(parts, (sku) => this.itemRounds.waitingForLock(sku));
  }

  get waiting(): number {
    return this.waitingCount;
  }

  /** Never rejects, and answers within the timeout. */
  submit(command: Command, submission: Submission): Promise<Outcome> {
    const { key, found, inBulk = false } = submission;
    const { usesOf } = this.parts.knownUses;
    const skus = itemsOf(command, { usesOf, hold: (id) => found?.holds.get(id), order: (id) => found?.orders.get(id) });

    return new Promise((resolve) => {
      const pending: PendingCommand = new PendingCommand(keyed(command, key, skus), submission, {
        onAnswer: (outcome) => {
          this.leave(pending);
          resolve(outcome);
        },
        onOtherItems: () => this.enqueue(pending, inBulk),
      });
      this.enqueue(pending, inBulk);
    });
  }

  /** Counts a command against the node's limit while it is still finding out which queue it needs. */
  async withPlace<T>(lookUp: () => Promise<T>): Promise<T> {
    if (this.isFull) throw overloaded();
    this.waitingCount += 1;
    try {
      return await lookUp();
    } finally {
      this.waitingCount -= 1;
    }
  }

  /** Resolves when the rounds under way have ended and released their locks. */
  async idle(): Promise<void> {
    while (this.serving.size > 0) await Promise.all(this.serving);
  }

  private get isFull(): boolean {
    return this.waiting >= this.queueLimit * FULL_QUEUES_PER_NODE;
  }

  /** Puts a command in the queue for its items, unless it is there already. */
  private enqueue(pending: PendingCommand, inBulk: boolean): void {
    const { skus } = pending.request;
    const name = skus.length === 1 && !inBulk ? (skus[0] as string) : BASKETS;
    const queue = this.queues.get(name) ?? new Set<PendingCommand>();
    if (queue.has(pending)) return;
    this.leave(pending);
    // Baskets that wait for one stuck item leave room for the other baskets.
    const limit = name === BASKETS && this.basketRounds.isDelayed(pending) ? this.queueLimit / 2 : this.queueLimit;
    if (queue.size >= limit || this.isFull) {
      pending.answer(overloaded());
      return;
    }

    pending.queue = queue.add(pending);
    this.waitingCount += 1;
    if (this.queues.has(name)) return;
    this.queues.set(name, queue);
    const serving = this.serveUntilEmpty(name, queue).then(() => void this.serving.delete(serving));
    this.serving.add(serving);
  }

  private leave(pending: PendingCommand): void {
    if (pending.queue?.delete(pending)) this.waitingCount -= 1;
  }

  private async serveUntilEmpty(name: string, queue: Set<PendingCommand>): Promise<void> {
    // A command may arrive between the last round's end and this check.
    while (queue.size > 0)
      await (name === BASKETS ? this.basketRounds.serve(queue) : this.itemRounds.serve(name, queue));
    this.queues.delete(name);
  }
}
