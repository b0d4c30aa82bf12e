import type { KeyedCommand, Outcome } from "../commands.js";
import { outcomeUnknown, Refusal, timedOut, unavailable } from "../refusal.js";

const MAX_ROUND_SIZE = 500;

export interface Patience {
  timeoutMs: number;
  callerHasGone?(): boolean;
}

export interface Listener {
  /** Called once, by the deadline at the latest. */
  onAnswer(outcome: Outcome): void;
  onOtherItems(): void;
}

/** Commands in order of arrival. Each leaves when it has its answer. */
export type Queue = ReadonlySet<PendingCommand>;

/** A command that waits for its answer. */
export class PendingCommand {
  /** Where it waits. */
  queue: Set<PendingCommand> | undefined;
  private answered = false;
  /** Writes that carried this command, and are known neither to have committed nor to have rolled back. */
  private unsettledWrites = 0;
  private readonly deadline: NodeJS.Timeout;

  constructor(
    public request: KeyedCommand,
    private readonly patience: Patience,
    private readonly listener: Listener,
  ) {
    this.deadline = setTimeout(() => this.answer(timedOut()), patience.timeoutMs);
  }

  get isAnswered(): boolean {
    return this.answered;
  }

  /** A round has found out which items the command really concerns. */
  needs(skus: readonly string[]): void {
    this.request = { ...this.request, skus };
    if (!this.answered) this.listener.onOtherItems();
  }

  get mayBeWritten(): boolean {
    return this.unsettledWrites > 0;
  }

  writeSent(): void {
    this.unsettledWrites += 1;
  }

  writeSettled(): void {
    this.unsettledWrites -= 1;
  }

  /** False once it has its answer, or its caller has disconnected. */
  isWaiting(): boolean {
    if (!this.answered && this.patience.callerHasGone?.()) this.answer(unavailable("The caller has disconnected."));
    return !this.answered;
  }

  answer(outcome: Outcome): void {
    if (this.answered) return;
    this.answered = true;
    clearTimeout(this.deadline);
    this.listener.onAnswer(this.mayBeWritten ? afterUnsettledWrite(outcome) : outcome);
  }
}

/** The commands of the next round. */
export function takeFrom(
  queue: Iterable<PendingCommand>,
  fits: (command: PendingCommand) => boolean = () => true,
): PendingCommand[] {
  const taken: PendingCommand[] = [];
  for (const command of queue) {
    if (taken.length === MAX_ROUND_SIZE) break;
    if (command.isWaiting() && fits(command)) taken.push(command);
  }
  return taken;
}

/**
 * The write may still commit, so a refusal could be wrong. If it is found in the ledger, it does not count as a
 * replay.
 */
function afterUnsettledWrite(outcome: Outcome): Outcome {
  return outcome instanceof Refusal ? outcomeUnknown() : { ...outcome, replayed: false };
}
