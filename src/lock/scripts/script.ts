import { createHash } from "node:crypto";
import type { LockClient } from "../client.js";

export type Script<Keys, Args> = (client: LockClient, keys: Keys, args: Args) => Promise<unknown>;

/**
 * Runs Lua by its hash, and sends the text when Redis does not know it.
 * ioredis resends unanswered commands after a reconnection, so every script must be safe to run twice.
 */
export function script<Keys extends string[], Args extends (string | number)[]>(lua: string): Script<Keys, Args> {
  const sha = createHash("sha1").update(lua).digest("hex");
  return (client, keys, args) =>
    client.evalsha(sha, keys.length, ...keys, ...args).catch((error: Error) => {
      if (!error.message.startsWith("NOSCRIPT")) throw error;
      return client.eval(lua, keys.length, ...keys, ...args);
    });
}
