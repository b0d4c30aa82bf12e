import { hash } from "node:crypto";
import type { Answer } from "./model.js";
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
}

/** Every kind of change to an item. */
export type Command = Sell | Restock | SetStock;

/** A command under its idempotency key. */
export interface KeyedCommand {
  command: Command;
  key: string;
  fingerprint: string;
}

export interface Accepted {
  answer: Answer;
  replayed: boolean;
}

export type Outcome = Accepted | Refusal;

export function keyed(command: Command, key: string): KeyedCommand {
  // Fingerprints are stored, so this form is fixed: the fields that are set, sorted by name.
  const fields = Object.entries(command).filter(([, value]) => value !== undefined);
  fields.sort(([a], [b]) => (a < b ? -1 : 1));
  return { command, key, fingerprint: hash("sha256", JSON.stringify(fields), "base64url").slice(0, 22) };
}
