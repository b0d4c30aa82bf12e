import { type Script, script } from "./script.js";

/**
 * Deletes the last fence of a key that will never be used again.
 *
 * KEYS    1 the last fence
 * Result  1 if there was one, else 0
 */
export const forgetScript: Script<[fence: string], []> = script(`
return redis.call('DEL', KEYS[1])
`);
