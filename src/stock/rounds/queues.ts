import type { KeyedCommand, Outcome } from "../commands.js";
import { overloaded } from "../refusal.js";
import { ItemRounds } from "./item-rounds.js";
import { type Patience, PendingCommand } from "./pending-command.js";
import type { RoundParts } from "./round.js";

/** A node takes this many full queues, so that one stuck item leaves room for the others. */
const FULL_QUEUES_PER_NODE = 4;

/** One queue per item, which exists while commands wait in it. */
export class CommandQueues {
  private readonly queues = new Map<string, Set<PendingCommand>>();
  private readonly serving = new Set<Promise<void>>();
  private readonly rounds: ItemRounds;
  private waitingCount = 0;

  /** `queueLimit` commands may wait for one item. */
  constructor(
    parts: RoundParts,
    private readonly queueLimit: number,
  ) {
    this.rounds = new ItemRounds(parts);
  }

  get waiting(): number {
    return this.waitingCount;
  }

  /** Never rejects, and answers within the timeout. */
  submit(request: KeyedCommand, patience: Patience): Promise<Outcome> {
    const { sku } = request.command;
    const queue = this.queues.get(sku) ?? new Set<PendingCommand>();
    if (queue.size >= this.queueLimit || this.isFull) return Promise.resolve(overloaded());

    return new Promise((resolve) => {
      const command = new PendingCommand(request, patience, (outcome) => {
        queue.delete(command);
        this.waitingCount -= 1;
        resolve(outcome);
      });
      queue.add(command);
      this.waitingCount += 1;
      if (!this.queues.has(sku)) this.startServing(sku, queue);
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
    await Promise.all(this.serving);
  }

  private get isFull(): boolean {
    return this.waitingCount >= this.queueLimit * FULL_QUEUES_PER_NODE;
  }

  private startServing(sku: string, queue: Set<PendingCommand>): void {
    this.queues.set(sku, queue);
    const serving = this.serveUntilEmpty(sku, queue).then(() => void this.serving.delete(serving));
    this.serving.add(serving);
  }

  private async serveUntilEmpty(sku: string, queue: Set<PendingCommand>): Promise<void> {
    // A command may arrive between the last round's end and this check.
    while (queue.size > 0) await this.rounds.serve(sku, queue);
    this.queues.delete(sku);
  }
}
