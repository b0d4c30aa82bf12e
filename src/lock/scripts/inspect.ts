import { CLOCK_LUA } from "./clock.js";
import { type Script, script } from "./script.js";

const MAX_LISTED_HOLDERS = 1000;

/**
 * Reads a lock, and changes nothing.
 *
 * KEYS    1 the lock, 2 its queue, 3 its holders
 * ARGV    1 a channel whose tickets are not counted
 * Result  {the key's value or "", its PTTL, the tickets in the queue, Redis's time in ms, {token, expiry, …} of members}
 */
export const inspectScript: Script<[key: string, queue: string, holders: string], [channel: string]> =
  script(`${CLOCK_LUA}
local now, tickets = math.floor(microseconds() / 1000), 0
for _, ticket in ipairs(redis.call('ZRANGE', KEYS[2], 0, -1)) do
  if not string.find(ticket, ARGV[1], 1, true) then tickets = tickets + 1 end
end
local members = redis.call('ZRANGEBYSCORE', KEYS[3], digits(now), '+inf', 'WITHSCORES', 'LIMIT', 0, ${MAX_LISTED_HOLDERS})
return {redis.call('GETRANGE', KEYS[1], 0, 127), redis.call('PTTL', KEYS[1]), tickets, now, members}
`);
