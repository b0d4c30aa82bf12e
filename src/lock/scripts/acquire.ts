import { HAND_OVER_LUA } from "./hand-over.js";
import { type Script, script } from "./script.js";

/** Every recheck renews the queue, so it only expires once all its waiters are gone. */
const QUEUE_TTL_MS = 5000;
/** The last fence is kept until Redis's clock is this far past it. From then on the clock alone is enough. */
const FENCE_TTL_MS = 10_000;

/**
 * Takes a free key, claims one that was handed over, or joins the queue.
 *
 * KEYS    1 the lock, 2 its queue, 3 its last fence
 * ARGV    1 the caller's token, 2 the TTL in ms, 3 the channel to wake the caller on ("": do not queue)
 * Result  {1, fence} if the caller holds the key for the full TTL, else {0, the holder's PTTL}
 */
export const acquireScript: Script<
  [key: string, queue: string, fence: string],
  [token: string, ttlMs: number, channel: string]
> = script(`${HAND_OVER_LUA}
local key, queue, lastFence = KEYS[1], KEYS[2], KEYS[3]
local token, ttl, channel = ARGV[1], ARGV[2], ARGV[3]

local function microseconds()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

-- tostring would round a number of 16 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function nextFence()
  local fence = math.max((redis.call('GET', lastFence) or 0) + 1, microseconds())
  redis.call('SET', lastFence, digits(fence), 'PXAT', digits(fence / 1000 + ${FENCE_TTL_MS}))
  return fence
end

-- Nobody is waiting: the plain lock.
if redis.call('EXISTS', queue) == 0 and redis.call('SET', key, token, 'NX', 'PX', ttl) then
  return {1, nextFence()}
end

-- The holder may have expired without handing over.
handOver(key, queue)

-- The key was handed to the caller, or this command is a resend.
if redis.call('GET', key) == token then
  redis.call('PEXPIRE', key, ttl)
  redis.call('ZREM', queue, ticket(token, channel))
  return {1, nextFence()}
end

if channel ~= '' then
  redis.call('ZADD', queue, 'NX', digits(microseconds()), ticket(token, channel))
  redis.call('PEXPIRE', queue, ${QUEUE_TTL_MS})
end
return {0, redis.call('PTTL', key)}
`);
