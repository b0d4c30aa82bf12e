import { type Command, keyed, type Outcome } from "./commands.js";
import { overloaded } from "./refusal.js";
import type { Rounds } from "./rounds.js";
import { Ticket } from "./ticket.js";

/** A node takes this many full queues, so that one stuck item leaves room for the others. */
const FULL_QUEUES_PER_NODE = 4;

export interface QueueLimits {
  /** Commands that may wait for one item. */
  queueLimit: number;
  requestTimeoutMs: number;
}

/** One queue per item, which exists while commands wait in it. The only way to change stock. */
export class ItemQueues {
  private readonly queues = new Map<string, Set<Ticket>>();
  private readonly serving = new Set<Promise<void>>();
  private waitingCount = 0;

  constructor(
    private readonly rounds: Rounds,
    private readonly limits: QueueLimits,
  ) {}

  get waiting(): number {
    return this.waitingCount;
  }

  /** Never rejects, and answers within the request timeout. */
  submit(command: Command, key: string, callerHasGone: () => boolean = () => false): Promise<Outcome> {
    const { queueLimit, requestTimeoutMs } = this.limits;
    const queue = this.queues.get(command.sku) ?? new Set<Ticket>();
    if (queue.size >= queueLimit || this.waitingCount >= queueLimit * FULL_QUEUES_PER_NODE) {
      return Promise.resolve(overloaded());
    }

    return new Promise((resolve) => {
      const onAnswer = (outcome: Outcome) => {
        queue.delete(ticket);
        this.waitingCount -= 1;
        resolve(outcome);
      };
      const ticket = new Ticket(keyed(command, key), { timeoutMs: requestTimeoutMs, callerHasGone, onAnswer });
      queue.add(ticket);
      this.waitingCount += 1;
      if (!this.queues.has(command.sku)) this.startServing(command.sku, queue);
    });
  }

  /** Resolves when the rounds under way have ended and released their locks. */
  async idle(): Promise<void> {
    await Promise.all(this.serving);
  }

  private startServing(sku: string, queue: Set<Ticket>): void {
    this.queues.set(sku, queue);
    const serving = this.serveUntilEmpty(sku, queue).then(() => void this.serving.delete(serving));
    this.serving.add(serving);
  }

  private async serveUntilEmpty(sku: string, queue: Set<Ticket>): Promise<void> {
    // A command may arrive between the last round's end and this check.
    while (queue.size > 0) await this.rounds.serve(sku, queue);
    this.queues.delete(sku);
  }
}
