import type { KeyedCommand } from "./commands.js";
import type { Question } from "./store.js";

/** What must be read to decide these commands. */
export function questionFor(sku: string, requests: readonly KeyedCommand[] = []): Question {
  const question: Question = { sku, keys: [], holdIds: [], orderIds: [], buyers: new Set(), setsLimit: false };
  for (const { command, key } of requests) {
    question.keys.push(key);
    if ("holdId" in command) question.holdIds.push(command.holdId);
    if ("orderId" in command) question.orderIds.push(command.orderId);
    if ("buyer" in command && command.buyer) question.buyers.add(command.buyer);
    if ("rules" in command && command.rules?.limitPerBuyer) question.setsLimit = true;
  }
  return question;
}
