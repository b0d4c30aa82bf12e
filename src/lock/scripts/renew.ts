import { type Script, script } from "./script.js";

/**
 * Gives the key a fresh TTL, for its holder only. It never creates the key.
 *
 * KEYS    1 the lock, 2 its owner's name
 * ARGV    1 the caller's token, 2 the TTL in ms
 * Result  1 if renewed, 0 if the key is gone or has another holder
 */
export const renewScript: Script<[key: string, owner: string], [token: string, ttlMs: number]> = script(`
local key, owner = unpack(KEYS)
local token, ttl = unpack(ARGV)

if redis.call('GET', key) ~= token then return 0 end
redis.call('PEXPIRE', owner, ttl)
return redis.call('PEXPIRE', key, ttl)
`);
