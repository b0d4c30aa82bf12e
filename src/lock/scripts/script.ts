import { createHash } from "node:crypto";
import type { Driver } from "../drivers/driver.js";

export type Script<Keys, Args> = (driver: Driver, keys: Keys, args: Args) => Promise<unknown>;

/** A client may send a command again after it reconnects, so every script must be safe to run twice. */
export function script<Keys extends string[], Args extends (string | number)[]>(text: string): Script<Keys, Args> {
  const lua = { text, sha: createHash("sha1").update(text).digest("hex") };
  return (driver, keys, args) => driver.run(lua, keys, args);
}
