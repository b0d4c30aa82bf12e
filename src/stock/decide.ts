import type { Command, KeyedCommand, Outcome } from "./commands.js";
import { type Change, Draft, type Stamp } from "./draft.js";
import { type Answer, orderOf, type Receipt } from "./model.js";
import { Refusal, unknownItem } from "./refusal.js";
import { restock, sell, setStock } from "./rules.js";
import type { Snapshot, Write } from "./store.js";

export interface Decision {
  /** One per command, in order. They hold only once `write`, if there is one, has committed. */
  outcomes: Outcome[];
  write: Write | undefined;
}

/** Decides a round in memory, in arrival order, each command seeing the ones before it. Pure. */
export function decide(snapshot: Snapshot, requests: readonly KeyedCommand[], stamp: Stamp): Decision {
  const draft = new Draft(snapshot, stamp);
  const changedByHand = draft.item.remaining - draft.item.booked;
  if (changedByHand !== 0) draft.book({ type: "adjustment", delta: changedByHand });

  const outcomes = requests.map((request) => outcomeOf(draft, request));
  return { outcomes, write: draft.toWrite() };
}

function outcomeOf(draft: Draft, request: KeyedCommand): Outcome {
  const earlier = draft.receiptFor(request.key);
  if (earlier?.fingerprint === request.fingerprint) return { answer: answerOf(earlier), replayed: true };
  if (earlier) {
    return new Refusal("idempotency_key_reused", "This Idempotency-Key names a different request. Use a new key.");
  }

  const change = applyRule(draft, request.command);
  if (change instanceof Refusal) return change;
  return { answer: answerOf(draft.book(change, request)), replayed: false };
}

function applyRule(draft: Draft, command: Command): Change | Refusal {
  if (!draft.exists && command.type !== "set") return unknownItem(command.sku);
  switch (command.type) {
    case "sell":
      return sell(draft, command);
    case "restock":
      return restock(draft, command);
    case "set":
      return setStock(draft, command);
  }
}

function answerOf(receipt: Receipt): Answer {
  return receipt.answer ?? orderOf(receipt);
}
