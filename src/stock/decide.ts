import type { Command, KeyedCommand, Outcome } from "./commands.js";
import { type Change, Draft, type Stamp } from "./draft.js";
import type { HoldPart } from "./records.js";
import { damagedItem, internalError, keyReused, Refusal, tooManyItems } from "./refusal.js";
import { changeHold } from "./rules/hold-lines.js";
import { cancelHold, confirmHold, expire, extendHold, placeHold } from "./rules/holds.js";
import { refund, sell } from "./rules/orders.js";
import { adjustIfEdited, archive, restock, setRules, setStock } from "./rules/stock.js";
import { itemsOf } from "./scope.js";
import type { Snapshot, Write } from "./store.js";
import { storedAnswer } from "./stored-answer.js";
import { MAX_ITEMS_PER_COMMAND } from "./uses.js";

/** A round that has this many entries takes no further command. */
const MAX_ENTRIES_PER_ROUND = 2000;

/** The command cannot be decided in this round. It needs a later one, on these items. */
export class Postponed {
  constructor(readonly skus: readonly string[]) {}
}

export interface Decision {
  /** One per command, in order. They hold only once `write`, if there is one, has committed. */
  outcomes: (Outcome | Postponed)[];
  write: Write | undefined;
  /** What went wrong with single commands or items. The rest of the round does not notice. */
  errors: unknown[];
}

/** Decides a round in memory, in arrival order, each command seeing the ones before it. Pure. */
export function decide(snapshot: Snapshot, requests: readonly KeyedCommand[], stamp: Stamp): Decision {
  const skus = [...stamp.fences.keys()];
  const due = dueHoldParts(snapshot);
  /** The commands and items that take no part, and why. */
  const failed = new Map<KeyedCommand | string, unknown>();
  for (const sku of skus) if (snapshot.aheadOfLedger.has(sku)) failed.set(sku, damagedItem(sku).detail);

  // A step that throws may have left the draft half changed, so the round is decided again without that step.
  for (;;) {
    const draft = new Draft(snapshot, stamp);
    const outcomes: Decision["outcomes"] = [];
    let step: KeyedCommand | string = "";
    try {
      for (step of skus) {
        if (!failed.has(step)) catchUp(draft, adjustIfEdited(snapshot.items.get(step)), due.get(step));
      }
      for (step of requests)
        outcomes.push(failed.has(step) ? internalError() : outcomeOf(draft, step, snapshot, failed));
      return { outcomes, write: draft.toWrite(), errors: [...failed.values()] };
    } catch (error) {
      if (failed.has(step)) throw error;
      failed.set(step, error);
    }
  }
}

/** By item. */
function dueHoldParts({ holds, now }: Snapshot): Map<string, HoldPart[]> {
  const due = new Map<string, HoldPart[]>();
  for (const parts of holds.values()) {
    for (const part of parts) {
      if (part.status !== "held" || now < part.expiresAt) continue;
      if (!due.get(part.sku)?.push(part)) due.set(part.sku, [part]);
    }
  }
  return due;
}

/** Books what has happened to an item since its last round: an UPDATE by hand, and the expiry of holds. */
function catchUp(draft: Draft, adjustment: Change | undefined, due: HoldPart[] = []): void {
  if (adjustment) draft.book(adjustment);
  if (due.length > 0) draft.book(expire(due));
}

function outcomeOf(
  draft: Draft,
  request: KeyedCommand,
  { moreDue }: Snapshot,
  damaged: { has(sku: string): boolean },
): Outcome | Postponed {
  const { command, key, fingerprint } = request;
  const earlier = draft.receipt(key);
  if (earlier?.fingerprint === fingerprint) return { answer: storedAnswer(earlier), replayed: true };
  if (earlier) return keyReused();

  const skus = itemsOf(command, draft);
  if (skus.length > MAX_ITEMS_PER_COMMAND) return tooManyItems(skus);
  // Only what the request named was read for it, such as its buyer's claims.
  const named = new Set(request.skus);
  if (!skus.every((sku) => named.has(sku)) || draft.entries.length >= MAX_ENTRIES_PER_ROUND) return new Postponed(skus);
  const damagedSku = skus.find((sku) => damaged.has(sku));
  if (damagedSku) return damagedItem(damagedSku);

  // A hold or an order has no version of its own, so the write checks all its items, changed or not.
  for (const sku of skus) draft.item(sku);
  const change = applyRule(draft, command);
  if (!(change instanceof Refusal)) return { answer: draft.accept(change, request), replayed: false };
  // After one change of the catalogue, the round no longer knows for sure what is above an item.
  const isAboutCatalogue = command.type === "archive" || (command.type === "set" && change.code === "invalid_request");
  const needsFreshChains = isAboutCatalogue && draft.changesCatalogue;
  const mayPassLater = needsFreshChains || waitsForExpiry(change, skus, moreDue);
  return mayPassLater ? new Postponed(skus) : change;
}

function applyRule(draft: Draft, command: Command): Change | Refusal {
  switch (command.type) {
    case "sell":
      return sell(draft, command);
    case "refund":
      return refund(draft, command);
    case "hold":
      return placeHold(draft, command);
    case "confirm":
      return confirmHold(draft, command);
    case "change":
      return changeHold(draft, command);
    case "extend":
      return extendHold(draft, command);
    case "cancel":
      return cancelHold(draft, command);
    case "restock":
      return restock(draft, command);
    case "set":
      return setStock(draft, command);
    case "rules":
      return setRules(draft, command);
    case "archive":
      return archive(draft, command);
  }
}

/** A round expires a bounded number of holds. If more are about to free stock, a buyer waits and is not refused. */
function waitsForExpiry({ code }: Refusal, skus: string[], moreDue: Snapshot["moreDue"]): boolean {
  if (code === "limit_reached") return moreDue.ofClaimants;
  const isAboutStock = ["sold_out", "stock_changed", "stock_held", "item_in_use"].includes(code);
  return isAboutStock && skus.some((sku) => moreDue.ofItems.has(sku));
}
