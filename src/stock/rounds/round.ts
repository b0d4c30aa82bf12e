import type { Outcome } from "../commands.js";
import { decide, Postponed } from "../decide.js";
import type { Stamp } from "../draft.js";
import { assertAddsUp } from "../invariants.js";
import { readSetFor } from "../read-set.js";
import { Refusal } from "../refusal.js";
import { type Rollback, type RoundStore, StoreError, type Write } from "../store.js";
import type { KnownUses } from "./known-uses.js";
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
  knownUses: KnownUses;
  lostReplies: LostReplies;
  observer: RoundObserver;
}

/** A round that is decided, but not yet written. */
export interface Plan {
  outcomes: Map<PendingCommand, Outcome>;
  write: Write | undefined;
}

export async function plan(parts: RoundParts, fences: Stamp["fences"], taken: PendingCommand[]): Promise<Plan> {
  const { store, knownUses, observer, node, newId } = parts;
  const asked = taken.map((command) => ({ command, request: command.request }));
  const snapshot = await store.read(
    readSetFor(
      [...fences.keys()],
      asked.map(({ request }) => request),
    ),
  );
  // A caller that timed out during the read was told that nothing changed.
  const waiting = asked.filter(({ command }) => command.isWaiting());
  const decision = decide(
    snapshot,
    waiting.map(({ request }) => request),
    { node, fences, newId },
  );

  for (const error of decision.errors) observer.failed(error);
  for (const sku of fences.keys()) knownUses.learn(snapshot.items.get(sku));
  const outcomes: Plan["outcomes"] = new Map();
  for (const [index, { command }] of waiting.entries()) {
    const outcome = decision.outcomes[index] as Outcome | Postponed;
    if (outcome instanceof Postponed) command.needs(outcome.skus);
    else outcomes.set(command, outcome);
  }
  return { outcomes, write: decision.write };
}

/** Writes the plan, if there is anything to write, and answers its commands. After a setback nobody is answered. */
export async function carryOut(parts: RoundParts, round: Plan, { alone = false } = {}): Promise<Setback | undefined> {
  const setback = round.write && (await commit(parts, round, round.write, alone));
  if (setback) return setback;
  for (const [command, outcome] of round.outcomes) command.answer(outcome);
  return undefined;
}

async function commit(parts: RoundParts, round: Plan, write: Write, alone: boolean): Promise<Setback | undefined> {
  const { store, lostReplies, observer } = parts;
  const { outcomes } = round;
  assertAddsUp(write);
  const written = [...outcomes.keys()].filter((command) => isNewlyAccepted(outcomes.get(command)));
  // If a lock was granted twice, a basket round and an item's round can have the same command.
  if (written.some((command) => command.isAnswered)) return { reason: "stale", skus: [] };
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
    lostReplies.watch(write, () => observer.committed(write, outcomes.size));
    if (isSecondTry || written.length === 0) throw error;
    // One more round finds these keys in the ledger or writes them again. The version check lets one write in.
    observer.failed(error);
    return { reason: "unconfirmed", skus: [] };
  }
  for (const command of written) command.writeSettled();

  if (result === "committed") return void observer.committed(write, outcomes.size);
  if (result.reason === "stale") observer.conflicted();
  return result;
}

function isNewlyAccepted(outcome: Outcome | undefined): boolean {
  return !(outcome instanceof Refusal) && outcome?.replayed === false;
}
