import { createHash } from "node:crypto";
import type { Connection, LockClient } from "../client.js";

const DROPPED_AFTER_MS = 1000;

export type Script<Keys, Args> = (client: LockClient, keys: Keys, args: Args) => Promise<unknown>;

/**
 * Runs Lua by its hash, and sends the text when Redis does not know it.
 * ioredis resends unanswered commands after a reconnection, so every script must be safe to run twice.
 */
export function script<Keys extends string[], Args extends (string | number)[]>(lua: string): Script<Keys, Args> {
  const sha = createHash("sha1").update(lua).digest("hex");
  return (client, keys, args) => {
    const reply = client.evalsha(sha, keys.length, ...keys, ...args).catch((error: Error) => {
      if (!error.message.startsWith("NOSCRIPT")) throw error;
      return client.eval(lua, keys.length, ...keys, ...args);
    });
    gatherFollowers(client);
    return client.options.autoResendUnfulfilledCommands === false ? failIfDropped(reply) : reply;
  };
}

/**
 * Further commands of this instant leave in one packet: with many keys, a system call for each is the largest cost.
 * The first has left already, so a release just before `process.exit` arrives.
 */
function gatherFollowers(client: LockClient): void {
  const { stream } = client as Partial<Connection>;
  if (!stream || stream.writableCorked) return;
  stream.cork();
  void Promise.resolve().then(() => stream.uncork()); // Fake timers would stop queueMicrotask.
}

/** Told not to resend, ioredis 5 drops an unanswered command and never settles it, which would block its key for good. */
function failIfDropped(reply: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("Redis did not answer in time")), DROPPED_AFTER_MS).unref();
    reply.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
