import { CLOCK_LUA } from "./clock.js";
import { QUEUE_LUA, SHORT_GRANT_MS } from "./queue.js";
import { type Script, script } from "./script.js";

/**
 * Deletes the key if the token holds it, and hands it to whoever is next. Also takes the token out of the queue.
 *
 * KEYS    1 the lock, 2 its queue, 3 its owner's name
 * ARGV    1 the caller's token
 *         2 optional: a token of the same process that goes before the queue ("": none)
 *         3 optional: the caller's channel, if it may be in the queue
 * Result  1 if the token held the key, else 0
 */
export const releaseScript: Script<
  [key: string, queue: string, owner: string],
  [token: string] | [token: string, nextToken: string] | [token: string, nextToken: "", channel: string]
> = script(`
local key, queue, owner = unpack(KEYS)
local token, nextToken, channel = ARGV[1], ARGV[2] or '', ARGV[3]

-- Compare and delete.
local held = redis.call('GET', key) == token
if held then
  redis.call('DEL', key, owner)
end

if held and nextToken ~= '' then
  redis.call('SET', key, nextToken, 'PX', '${SHORT_GRANT_MS}')
elseif redis.call('EXISTS', queue) == 1 then
  ${CLOCK_LUA}${QUEUE_LUA}
  if channel then redis.call('ZREM', queue, entry(token, channel)) end
  handOver(key, queue)
end
return held and 1 or 0
`);
