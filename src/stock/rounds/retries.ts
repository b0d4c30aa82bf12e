import { LockError } from "../../lock/index.js";
import { pause } from "../deadline.js";
import { internalError, mysqlUnavailable, type Refusal, unavailable } from "../refusal.js";
import { StoreError } from "../store.js";
import type { PendingCommand, Queue } from "./pending-command.js";
import type { RoundObserver, Setback } from "./round.js";

export const SETBACKS_BEFORE_WARNING = 8;
const MAX_PAUSE_MS = 100;

/** Runs rounds until every command has its answer. It pauses after repeated setbacks, and refuses after a failure. */
export async function repeatUntilEmpty(
  queue: Queue,
  observer: RoundObserver,
  round: (isRetry: boolean) => Promise<Setback | undefined>,
): Promise<void> {
  let setbacks = 0;
  while (queue.size > 0) {
    try {
      const setback = await round(setbacks > 0);
      setbacks = setback ? setbacks + 1 : 0;
      if (setback && setbacks === SETBACKS_BEFORE_WARNING) observer.stalled(setback);
    } catch (error) {
      setbacks = 0;
      refuse(queue, error, observer);
    }
    if (setbacks > 1) await pause(Math.min(2 ** setbacks, MAX_PAUSE_MS));
  }
}

/** Answers the commands that cannot be served after a failure. */
export function refuse(commands: Iterable<PendingCommand>, error: unknown, observer: RoundObserver): void {
  observer.failed(error);
  const refusal = refusalFor(error);
  if (refusal) for (const command of commands) command.answer(refusal);
}

function refusalFor(error: unknown): Refusal | undefined {
  if (error instanceof StoreError) return mysqlUnavailable();
  if (!(error instanceof LockError)) return internalError();
  // Commands that arrived late during a long wait for the lock still have time.
  return error.code === "LOCK_TIMEOUT" ? undefined : unavailable("Redis is not available.");
}
