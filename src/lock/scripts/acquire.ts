import { CLOCK_LUA } from "./clock.js";
import { QUEUE_LUA } from "./queue.js";
import { type Script, script } from "./script.js";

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
> = script(`${CLOCK_LUA}${QUEUE_LUA}
local key, queue, lastFence = KEYS[1], KEYS[2], KEYS[3]
local token, ttl, channel = ARGV[1], ARGV[2], ARGV[3]

-- Nobody is waiting: the plain lock.
if redis.call('EXISTS', queue) == 0 and redis.call('SET', key, token, 'NX', 'PX', ttl) then
  return {1, nextFence(lastFence)}
end

-- The holder may have expired without handing over.
handOver(key, queue)

-- The key was handed to the caller, or this command is a resend.
if redis.call('GET', key) == token then
  redis.call('PEXPIRE', key, ttl)
  redis.call('ZREM', queue, ticket(token, channel))
  return {1, nextFence(lastFence)}
end

if channel ~= '' then enqueue(queue, token, channel) end
return {0, redis.call('PTTL', key)}
`);
