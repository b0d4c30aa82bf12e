import type { LockClient } from "./client.js";
import { hashTagOf, slotOf, tagForSlot } from "./topologies/cluster.js";

/** Names a key that lives beside a lock, in the same cluster hash slot, so that one script may touch both. */
export function sideKey(client: LockClient, name: string, role: "queue" | "fence" | "holders"): string {
  // The client will put its own prefix before both names.
  const stored = (client.options.keyPrefix ?? "") + name;
  if (!/[{}]/.test(stored)) return `${name}:stocklock-${role}{${stored}}`;
  if (hashTagOf(stored)) return `${name}:stocklock-${role}`;
  // A name such as "a}b" is hashed whole, yet cannot stand between braces.
  return `{${tagForSlot(slotOf(stored))}}:stocklock-${role}:${name}`;
}
