/** A handed-over key lasts this long until it is claimed, so a dead or frozen waiter delays the others no longer. */
export const SHORT_GRANT_MS = 1000;

/** Shared by the acquire and release scripts. The queue is a sorted set of tickets, scored by arrival. */
export const HAND_OVER_LUA: string = `
local function ticket(token, channel)
  return token .. ' ' .. channel
end

-- If the key is free, grants it to the first ticket in the queue and wakes that ticket's process.
local function handOver(key, queue)
  if redis.call('EXISTS', key) == 1 then return end
  local first = redis.call('ZPOPMIN', queue)[1]
  if not first then return end
  local token, channel = string.match(first, '(%S+) (%S+)')
  redis.call('SET', key, token, 'PX', ${SHORT_GRANT_MS})
  -- pcall: an ACL user may have no channels. The waiter's recheck then finds the grant.
  redis.pcall('PUBLISH', channel, token)
end
`;
