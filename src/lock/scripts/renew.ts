import { type Script, script } from "./script.js";

/**
 * Gives the key a fresh TTL, for its owner only. It never creates the key.
 *
 * KEYS    1 the lock
 * ARGV    1 the caller's token, 2 the TTL in ms
 * Result  1 if renewed, 0 if the key is gone or has another owner
 */
export const renewScript: Script<[key: string], [token: string, ttlMs: number]> = script(`
if redis.call('GET', KEYS[1]) == ARGV[1] then
  return redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return 0
`);
