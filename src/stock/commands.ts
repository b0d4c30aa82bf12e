import { hash } from "node:crypto";
import type { Answer, Hold, Item, Order, Rules } from "./model.js";
import type { Refusal } from "./refusal.js";

export interface Sell {
  type: "sell";
  sku: string;
  quantity: number;
  buyer?: string;
  reference?: string;
}

export interface Restock {
  type: "restock";
  sku: string;
  /** A negative one writes stock off. */
  quantity: number;
}

export interface SetStock {
  type: "set";
  sku: string;
  remaining: number;
  expectedRemaining?: number;
  /** Absent: the rules stay as they are. */
  rules?: Rules;
}

export interface SetRules {
  type: "rules";
  sku: string;
  rules: Rules;
}

export interface Refund {
  type: "refund";
  sku: string;
  orderId: string;
  /** Absent: all that is left of the order. */
  quantity?: number;
  restock: boolean;
}

export interface PlaceHold extends Omit<Sell, "type"> {
  type: "hold";
  ttlSeconds: number;
}

export interface ConfirmHold {
  type: "confirm";
  sku: string;
  holdId: string;
  reacquire: boolean;
  /** The hold's own buyer, named here so that the round reads their total for a `reacquire`. */
  buyer: string | null;
}

export interface ExtendHold {
  type: "extend";
  sku: string;
  holdId: string;
  ttlSeconds: number;
}

export interface CancelHold {
  type: "cancel";
  sku: string;
  holdId: string;
}

/** Every kind of change to an item. */
export type Command = Sell | Refund | PlaceHold | ConfirmHold | ExtendHold | CancelHold | Restock | SetStock | SetRules;

export type AnswerTo<C extends Command> = C extends Sell | Refund | ConfirmHold
  ? Order
  : C extends PlaceHold | ExtendHold | CancelHold
    ? Hold
    : Item;

/** A command under its idempotency key. */
export interface KeyedCommand {
  command: Command;
  key: string;
  fingerprint: string;
}

export interface Accepted<A extends Answer = Answer> {
  answer: A;
  replayed: boolean;
}

export type Outcome = Accepted | Refusal;

export function keyed(command: Command, key: string): KeyedCommand {
  // Fingerprints are stored, so this form is fixed: the fields that are set, sorted by name.
  const fields = Object.entries(command).filter(([, value]) => value !== undefined);
  fields.sort(([a], [b]) => (a < b ? -1 : 1));
  return { command, key, fingerprint: hash("sha256", JSON.stringify(fields), "base64url").slice(0, 22) };
}
