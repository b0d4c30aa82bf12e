/** A handed-over key lasts this long until it is claimed, so a dead or frozen waiter delays the others no longer. */
export const SHORT_GRANT_MS = 1000;
/** Every recheck renews the queue, so it only expires once all its waiters are gone. */
const QUEUE_TTL_MS = 5000;

/** Functions for the scripts that use a key's queue: a sorted set of tickets, scored by arrival. Needs CLOCK_LUA. */
export const QUEUE_LUA: string = `
local function ticket(token, channel)
  return token .. ' ' .. channel
end

local function enqueue(queue, token, channel)
  if redis.call('ZADD', queue, 'NX', digits(microseconds()), ticket(token, channel)) == 0 then
    -- A score below 0 asks whether this waiter is alive: see group.ts.
    redis.call('ZADD', queue, 'GT', 0, ticket(token, channel))
  end
  redis.call('PEXPIRE', queue, ${QUEUE_TTL_MS})
end

-- Returns the ticket's token.
local function wake(someTicket)
  local token, channel = string.match(someTicket, '(%S+) (%S+)')
  -- pcall: an ACL user may have no channels. The waiter's recheck then does the job.
  redis.pcall('PUBLISH', channel, token)
  return token
end

-- If the key is free, grants it to the first ticket in the queue and wakes that ticket's process.
local function handOver(key, queue)
  if redis.call('EXISTS', key) == 1 then return end
  local first = redis.call('ZPOPMIN', queue)[1]
  if first then redis.call('SET', key, wake(first), 'PX', ${SHORT_GRANT_MS}) end
end
`;
