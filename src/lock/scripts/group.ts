import { CLOCK_LUA } from "./clock.js";
import { QUEUE_LUA, SHORT_GRANT_MS } from "./queue.js";
import { type Script, script } from "./script.js";

// The three moves for a group of readers or permit holders. While a group has the key, the key holds the group's name,
// so it excludes plain holders as any owner would. Its members are in a sorted set, each scored by its expiry in ms.

export type GroupKeys = [key: string, queue: string, fence: string, holders: string];

/** KEYS, for all three: 1 the lock, 2 its queue, 3 its last fence, 4 its holders. ARGV: 1 the token, 2 the group. */
const GROUP_LUA = `${CLOCK_LUA}${QUEUE_LUA}
local key, queue, lastFence, holders = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local token, group = ARGV[1], ARGV[2]
local now = math.floor(microseconds() / 1000)

-- Drops the members that have expired, and tells whether the caller is left.
local function isMember()
  redis.call('ZREMRANGEBYSCORE', holders, '-inf', '(' .. digits(now))
  return redis.call('ZSCORE', holders, token) ~= false
end

-- The key lasts as long as its last member.
local function expireWithMembers()
  local last = redis.call('ZRANGE', holders, -1, -1, 'WITHSCORES')[2]
  if not last then return redis.call('DEL', key) end
  redis.call('PEXPIREAT', key, digits(last))
  redis.call('PEXPIREAT', holders, digits(last))
end

local function keepFor(ttl)
  redis.call('ZADD', holders, digits(now + ttl), token)
  expireWithMembers()
end

local function wakeFirst()
  local first = redis.call('ZRANGE', queue, 0, 0)[1]
  if first then wake(first) end
end
`;

/**
 * Starts the group on a key that is free or was handed over, joins it if there is room, or else joins the queue.
 * Nobody joins ahead of the queue, so a waiting writer is not starved.
 *
 * ARGV    3 the TTL in ms, 4 the channel ("": do not queue), 5 the permits (0: any number), 6 1 if the caller's turn has come
 * Result  {1, fence} if the caller is a member for the full TTL, else {0, the key's PTTL}
 */
export const joinScript: Script<
  GroupKeys,
  [token: string, group: string, ttlMs: number, channel: string, permits: number, hasTurn: number]
> = script(`${GROUP_LUA}
local ttl, channel, permits, hasTurn = ARGV[3], ARGV[4], tonumber(ARGV[5]), ARGV[6] == '1'

local function hasRoom()
  return permits == 0 or redis.call('ZCARD', holders) < permits
end

-- Whoever is in the way gets a negative score, which its next recheck clears. If none comes, it is dead or frozen.
local function isFirst()
  local first, score = unpack(redis.call('ZRANGE', queue, 0, 0, 'WITHSCORES'))
  if not first or first == ticket(token, channel) then return true end
  if tonumber(score) >= 0 then
    redis.call('ZADD', queue, digits(-now), first)
  elseif now + score > ${SHORT_GRANT_MS} then
    redis.call('ZREM', queue, first)
    return isFirst()
  end
  return false
end

handOver(key, queue)
local owner = redis.call('GET', key)
if not owner or owner == token then
  redis.call('SET', key, group, 'PX', ttl)
  redis.call('DEL', holders) -- Left over if the key was deleted by hand.
elseif owner ~= group or not (isMember() or hasRoom() and (hasTurn or isFirst())) then
  if channel ~= '' then enqueue(queue, token, channel) end
  return {0, redis.call('PTTL', key)}
end

keepFor(ttl)
redis.call('ZREM', queue, ticket(token, channel))
if hasRoom() then wakeFirst() end
return {1, nextFence(lastFence)}
`);

/**
 * Gives a member a fresh TTL. It never brings one back.
 *
 * ARGV    3 the TTL in ms
 * Result  1 if renewed, else 0
 */
export const stayScript: Script<GroupKeys, [token: string, group: string, ttlMs: number]> = script(`${GROUP_LUA}
if redis.call('GET', key) ~= group or not isMember() then return 0 end
keepFor(ARGV[3])
return 1
`);

/**
 * Takes the token out of the group and the queue. The last member frees the key and hands it over.
 *
 * ARGV    3 the caller's channel
 * Result  1 if the token was a member, else 0
 */
export const leaveScript: Script<GroupKeys, [token: string, group: string, channel: string]> = script(`${GROUP_LUA}
local owner = redis.call('GET', key)
local wasMember = owner == group and isMember()
if wasMember then
  redis.call('ZREM', holders, token)
  expireWithMembers()
elseif owner == token then
  redis.call('DEL', key) -- Handed over just as its waiter gave up.
end

redis.call('ZREM', queue, ticket(token, ARGV[3]))
if redis.call('GET', key) == group then wakeFirst() else handOver(key, queue) end
return wasMember and 1 or 0
`);
