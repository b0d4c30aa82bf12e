import type { KeyedCommand, Outcome } from "../commands.js";
import { type Decision, decide } from "../decide.js";
import type { Stamp } from "../draft.js";
import { assertAddsUp } from "../invariants.js";
import { readSetFor } from "../read-set.js";
import { Refusal } from "../refusal.js";
import { type Rollback, type RoundStore, StoreError, type Write } from "../store.js";
import type { ItemLock } from "./locks.js";
import type { LostReplies } from "./lost-replies.js";
import type { PendingCommand } from "./pending-command.js";

// A round is about a set of items: read, decide, write if nothing has changed, answer. Its caller takes the locks.

/** Why a round has to be done again. `unconfirmed`: its write got no reply. */
export type Setback = Rollback | { reason: "unconfirmed"; skus: string[] };

export interface RoundObserver {
  /** Once for each write of this node that is in the ledger. `size` is the number of its commands. */
  committed(write: Write, size: number): void;
  conflicted(): void;
  /** Rounds keep meeting this setback. */
  stalled(setback: Setback): void;
  failed(error: unknown): void;
}

export interface RoundParts extends Pick<Stamp, "node" | "newId"> {
  lock: ItemLock;
  store: RoundStore;
  lostReplies: LostReplies;
  observer: RoundObserver;
}

/** A round that is decided, but not yet written. */
export interface Plan extends Decision {
  commands: PendingCommand[];
}

export async function plan(parts: RoundParts, fences: Stamp["fences"], taken: PendingCommand[]): Promise<Plan> {
  const { store, observer, node, newId } = parts;
  const snapshot = await store.read(readSetFor([...fences.keys()], requestsOf(taken)));
  // Whoever timed out during the read was told that nothing changed.
  const commands = taken.filter((command) => command.isWaiting());
  const decision = decide(snapshot, requestsOf(commands), { node, fences, newId });
  for (const error of decision.errors) observer.failed(error);
  return { commands, ...decision };
}

/** Writes the plan, if there is anything to write, and answers its commands. After a setback nobody is answered. */
export async function carryOut(parts: RoundParts, round: Plan, { alone = false } = {}): Promise<Setback | undefined> {
  const setback = round.write && (await commit(parts, round, round.write, alone));
  if (setback) return setback;
  for (const [index, outcome] of round.outcomes.entries()) if (outcome) round.commands[index]?.answer(outcome);
  return undefined;
}

async function commit(parts: RoundParts, round: Plan, write: Write, alone: boolean): Promise<Setback | undefined> {
  const { store, lostReplies, observer } = parts;
  const { commands, outcomes } = round;
  assertAddsUp(write);
  const written = commands.filter((_, index) => isNewlyAccepted(outcomes[index]));
  const isSecondTry = written.some((command) => command.mayBeWritten);

  for (const command of written) command.writeSent();
  let result: "committed" | Rollback;
  try {
    result = await store.commit(write, { alone });
  } catch (error) {
    if (error instanceof StoreError && !error.mayHaveRun) {
      for (const command of written) command.writeSettled();
      throw error;
    }
    lostReplies.watch(write, () => observer.committed(write, commands.length));
    if (isSecondTry || written.length === 0) throw error;
    // One more round finds these keys in the ledger or writes them again. The version check lets one write in.
    observer.failed(error);
    return { reason: "unconfirmed", skus: [] };
  }
  for (const command of written) command.writeSettled();

  if (result === "committed") return void observer.committed(write, commands.length);
  if (result.reason === "stale") observer.conflicted();
  return result;
}

function requestsOf(commands: PendingCommand[]): KeyedCommand[] {
  return commands.map((command) => command.request);
}

function isNewlyAccepted(outcome: Outcome | undefined): boolean {
  return !(outcome instanceof Refusal) && outcome?.replayed === false;
}
