import type { Driver } from "../drivers/driver.js";
import { hashTagOf, slotOf, tagForSlot } from "../drivers/hash-slots.js";

/** The keys that live beside a lock. They are in its cluster hash slot, so that one script may touch them all. */
export interface SideKeys {
  readonly queue: string;
  readonly fence: string;
  readonly owner: string;
  /** A group's members. */
  readonly holders: string;
  readonly owners: string;
}

export function sideKeys({ keyPrefix }: Driver, name: string): SideKeys {
  const [before, after] = around(name, keyPrefix + name);
  return {
    queue: `${before}queue${after}`,
    fence: `${before}fence${after}`,
    owner: `${before}owner${after}`,
    holders: `${before}holders${after}`,
    owners: `${before}owners${after}`,
  };
}

/** What stands before and after a side key's role. `stored` is the name with the prefix that the client will add. */
function around(name: string, stored: string): [before: string, after: string] {
  if (!/[{}]/.test(stored)) return [`${name}:stocklock-`, `{${stored}}`];
  if (hashTagOf(stored)) return [`${name}:stocklock-`, ""];
  // A name such as "a}b" is hashed whole, yet cannot stand between braces.
  return [`{${tagForSlot(slotOf(stored))}}:stocklock-`, `:${name}`];
}
