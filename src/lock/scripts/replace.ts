import { CLOCK_LUA } from "./clock.js";
import { type Script, script } from "./script.js";

/**
 * Gives the key from one token to another. Late renewals and releases of the old token then find nothing to change.
 *
 * KEYS    1 the lock, 2 its last fence, 3 its owner's name
 * ARGV    1 the old token, 2 the new token, 3 the TTL in ms, 4 the caller's name
 * Result  the fence if the new token holds the key for the full TTL, else {the key's PTTL}
 */
export const replaceScript: Script<
  [key: string, fence: string, owner: string],
  [token: string, newToken: string, ttlMs: number, name: string]
> = script(`${CLOCK_LUA}
local key, lastFence, owner = unpack(KEYS)
local token, newToken, ttl, name = unpack(ARGV)

-- The new token is there already if this command is a resend.
local holder = redis.call('GET', key)
if holder ~= token and holder ~= newToken then return {redis.call('PTTL', key)} end

redis.call('SET', key, newToken, 'PX', ttl)
redis.call('SET', owner, newToken .. ' ' .. name, 'PX', ttl)
return nextFence(lastFence)
`);
