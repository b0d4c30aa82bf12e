import type { KeyedCommand, Outcome } from "./commands.js";
import { outcomeUnknown, Refusal, timedOut, unavailable } from "./refusal.js";

export interface TicketTerms {
  timeoutMs: number;
  callerHasGone(): boolean;
  /** Called once, by the deadline at the latest. */
  onAnswer(outcome: Outcome): void;
}

/** A command that waits for its answer. */
export class Ticket {
  private answered = false;
  /** Writes that carried this command, and are known neither to have committed nor to have rolled back. */
  unconfirmedWrites = 0;
  private readonly deadline: NodeJS.Timeout;

  constructor(
    readonly request: KeyedCommand,
    private readonly terms: TicketTerms,
  ) {
    this.deadline = setTimeout(() => this.answer(timedOut()), terms.timeoutMs);
  }

  /** False once it has its answer, or nobody is there to hear one. */
  isWaiting(): boolean {
    if (!this.answered && this.terms.callerHasGone()) this.answer(unavailable("The caller has gone."));
    return !this.answered;
  }

  answer(outcome: Outcome): void {
    if (this.answered) return;
    this.answered = true;
    clearTimeout(this.deadline);
    this.terms.onAnswer(this.unconfirmedWrites > 0 ? afterUnconfirmedWrite(outcome) : outcome);
  }
}

/** The write may still land, so "no" cannot be promised. If it is found in the ledger, that is no replay. */
function afterUnconfirmedWrite(outcome: Outcome): Outcome {
  return outcome instanceof Refusal ? outcomeUnknown() : { ...outcome, replayed: false };
}
