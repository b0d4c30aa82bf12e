import assert from "node:assert/strict";
import type { Command, KeyedCommand, Outcome } from "./commands.js";
import { type Change, Draft, type Stamp } from "./draft.js";
import { type Answer, makesOrder, NO_RULES, orderOf, type Receipt } from "./model.js";
import { damagedItem, internalError, keyReused, Refusal, unknownItem } from "./refusal.js";
import { cancelHold, confirmHold, expireIfDue, extendHold, placeHold } from "./rules/holds.js";
import { refund, sell } from "./rules/orders.js";
import { adjustIfEdited, restock, setRules, setStock } from "./rules/stock.js";
import type { Snapshot, Write } from "./store.js";

export interface Decision {
  /**
   * One per command, in order. They hold only once `write`, if there is one, has committed.
   * Undefined: the command waits for a later round, in which more holds will have expired.
   */
  outcomes: (Outcome | undefined)[];
  write: Write | undefined;
  /** What went wrong with single commands or items. The rest of the round does not notice. */
  errors: unknown[];
}

/** Decides a round in memory, in arrival order, each command seeing the ones before it. Pure. */
export function decide(snapshot: Snapshot, requests: readonly KeyedCommand[], stamp: Stamp): Decision {
  const skus = [...stamp.fences.keys()];
  /** The commands and items that take no part, and why. */
  const failed = new Map<KeyedCommand | string, unknown>();
  for (const sku of skus) if (snapshot.aheadOfLedger.has(sku)) failed.set(sku, damagedItem(sku).detail);

  // A step that throws may have left the draft half changed, so the round is decided again without that step.
  for (;;) {
    const draft = new Draft(snapshot, stamp);
    const outcomes: Decision["outcomes"] = [];
    let step: KeyedCommand | string = "";
    try {
      for (step of skus) if (!failed.has(step)) catchUp(draft, step, snapshot);
      for (step of requests) {
        const outcome = failed.has(step) ? internalError() : outcomeOf(draft, step, failed);
        outcomes.push(dependsOnUnreadHolds(step.command, outcome, snapshot) ? undefined : outcome);
      }
      return { outcomes, write: draft.toWrite(), errors: [...failed.values()] };
    } catch (error) {
      if (failed.has(step)) throw error;
      failed.set(step, error);
    }
  }
}

/** Books what has happened to an item since its last round: an UPDATE by hand, and the expiry of holds. */
function catchUp(draft: Draft, sku: string, { holds, now }: Snapshot): void {
  const adjustment = adjustIfEdited(draft.item(sku));
  if (adjustment) draft.book(adjustment);
  for (const hold of holds.values()) {
    const expiry = hold.sku === sku && expireIfDue(hold, now);
    if (expiry) draft.book(expiry);
  }
}

function outcomeOf(draft: Draft, request: KeyedCommand, damaged: { has(sku: string): boolean }): Outcome {
  const { command, key, fingerprint } = request;
  const earlier = draft.receipt(key);
  if (earlier) return earlier.fingerprint === fingerprint ? { answer: answerOf(earlier), replayed: true } : keyReused();
  if (damaged.has(command.sku)) return damagedItem(command.sku);

  const change = applyRule(draft, command);
  if (change instanceof Refusal) return change;
  return { answer: answerOf(draft.book(change, request)), replayed: false };
}

function applyRule(draft: Draft, command: Command): Change | Refusal {
  if (!draft.has(command.sku) && command.type !== "set") return unknownItem(command.sku);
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

/** A round expires a bounded number of holds. If more are about to free stock, a buyer waits and is not refused. */
function dependsOnUnreadHolds({ sku }: Command, outcome: Outcome, { moreDue }: Snapshot): boolean {
  if (!(outcome instanceof Refusal)) return false;
  if (outcome.code === "limit_reached") return moreDue.ofClaimants;
  return moreDue.ofItems.has(sku) && (outcome.code === "sold_out" || outcome.code === "stock_changed");
}

function answerOf(receipt: Receipt): Answer {
  const answer = receipt.answer ?? (makesOrder(receipt) ? orderOf(receipt) : undefined);
  assert(answer, "an entry with a key has no answer");
  // Items were stored without rules before there were any.
  return "sold" in answer ? { ...answer, rules: answer.rules ?? NO_RULES } : answer;
}
