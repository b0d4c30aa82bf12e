/** The last fence is kept until Redis's clock is this far past it. From then on the clock alone is enough. */
const FENCE_TTL_MS = 10_000;

/** Functions for the scripts that need Redis's time, or the fence that is made of it. */
export const CLOCK_LUA: string = `
local function microseconds()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

-- tostring would round a number of 16 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function keepFence(lastFence, fence)
  redis.call('SET', lastFence, digits(fence), 'PXAT', digits(fence / 1000 + ${FENCE_TTL_MS}))
  return fence
end

local function nextFence(lastFence)
  return keepFence(lastFence, math.max((redis.call('GET', lastFence) or 0) + 1, microseconds()))
end
`;
