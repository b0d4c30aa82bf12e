import type { Command, KeyedCommand, Outcome, Sweep } from "./commands.js";
import { type Change, Draft, type Stamp } from "./draft.js";
import { type Answer, itemOf, NO_RULES, orderOf, type Receipt } from "./model.js";
import { Refusal, unknownItem } from "./refusal.js";
import { cancelHold, confirmHold, expireIfDue, extendHold, placeHold } from "./rules/holds.js";
import { refund, sell } from "./rules/orders.js";
import { restock, setRules, setStock } from "./rules/stock.js";
import type { Snapshot, Write } from "./store.js";

export interface Decision {
  /**
   * One per command, in order. They hold only once `write`, if there is one, has committed.
   * Undefined: the command waits for a later round, in which more holds will have expired.
   */
  outcomes: (Outcome | undefined)[];
  write: Write | undefined;
}

/** Decides a round in memory, in arrival order, each command seeing the ones before it. Pure. */
export function decide(snapshot: Snapshot, requests: readonly KeyedCommand[], stamp: Stamp): Decision {
  const draft = new Draft(snapshot, stamp);
  const changedByHand = draft.item.remaining - draft.item.booked;
  if (changedByHand !== 0) draft.book({ type: "adjustment", delta: changedByHand });
  for (const hold of snapshot.holds.values()) {
    const expiry = expireIfDue(hold, snapshot.now);
    if (expiry) draft.book(expiry);
  }

  const outcomes = requests.map((request) => {
    const outcome = outcomeOf(draft, request);
    return dependsOnUnreadHolds(request.command, outcome, snapshot) ? undefined : outcome;
  });
  return { outcomes, write: draft.toWrite() };
}

function outcomeOf(draft: Draft, request: KeyedCommand): Outcome {
  const { command, key, fingerprint } = request;
  if (command.type === "sweep") return { answer: itemOf(draft.item), replayed: false };

  const earlier = draft.receipt(key);
  if (earlier?.fingerprint === fingerprint) return { answer: answerOf(earlier), replayed: true };
  if (earlier) {
    return new Refusal("idempotency_key_reused", "This Idempotency-Key names a different request. Use a new key.");
  }

  const change = applyRule(draft, command);
  if (change instanceof Refusal) return change;
  return { answer: answerOf(draft.book(change, request)), replayed: false };
}

function applyRule(draft: Draft, command: Exclude<Command, Sweep>): Change | Refusal {
  if (!draft.exists && command.type !== "set") return unknownItem(command.sku);
  switch (command.type) {
    case "sell":
      return sell(draft, command);
    case "refund":
      return refund(draft, command);
    case "hold":
      return placeHold(draft, command);
    case "confirm":
      return confirmHold(draft, command);
    case "extend":
      return extendHold(draft, command);
    case "cancel":
      return cancelHold(draft, command);
    case "restock":
      return restock(draft, command);
    case "set":
      return setStock(draft, command);
    case "rules":
      return setRules(command);
  }
}

/** A round expires a bounded number of holds, and nobody is refused for want of what the rest would free. */
function dependsOnUnreadHolds(command: Command, outcome: Outcome, { moreDue }: Snapshot): boolean {
  if (!(outcome instanceof Refusal)) return command.type === "sweep" && moreDue.ofItem;
  if (outcome.code === "limit_reached") return moreDue.ofBuyers;
  return moreDue.ofItem && (outcome.code === "sold_out" || outcome.code === "stock_changed");
}

function answerOf(receipt: Receipt): Answer {
  const answer = receipt.answer ?? orderOf(receipt);
  // Items were stored without rules before there were any.
  return "sold" in answer ? { ...answer, rules: answer.rules ?? NO_RULES } : answer;
}
