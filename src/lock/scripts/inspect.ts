import { CLOCK_LUA } from "./clock.js";
import { type Script, script } from "./script.js";

export const MAX_LISTED_HOLDERS = 1000;

/**
 * Reads a lock, and changes nothing.
 *
 * KEYS    1 the lock, 2 its queue, 3 its owner's name, 4 a group's holders, 5 their owners' names
 * ARGV    1 a channel whose entries in the queue are not counted
 * Result  {the key's value or "", its PTTL, the entries in the queue, its owner or "", {{token, ms left, owner or ""}, …}}
 */
export const inspectScript: Script<
  [key: string, queue: string, owner: string, holders: string, owners: string],
  [channel: string]
> = script(`${CLOCK_LUA}
local key, queue, owner, holders, owners = unpack(KEYS)
local now = math.floor(microseconds() / 1000)

local waiters = 0
for _, entry in ipairs(redis.call('ZRANGE', queue, 0, -1)) do
  if not string.find(entry, ARGV[1], 1, true) then waiters = waiters + 1 end
end

-- A name that an earlier holder left behind does not count.
local value = redis.call('GETRANGE', key, 0, 127)
local namedToken, name = string.match(redis.call('GET', owner) or '', '^(%S+) (.*)')
if namedToken ~= value then name = '' end

local members = {}
for _, token in ipairs(redis.call('ZRANGEBYSCORE', holders, digits(now), '+inf', 'LIMIT', 0, ${MAX_LISTED_HOLDERS})) do
  table.insert(members, {token, redis.call('ZSCORE', holders, token) - now, redis.call('HGET', owners, token) or ''})
end
return {value, redis.call('PTTL', key), waiters, name, members}
`);
