import { CLOCK_LUA } from "./clock.js";
import { QUEUE_LUA, SHORT_GRANT_MS } from "./queue.js";
import { type Script, script } from "./script.js";

/**
 * Deletes the key if the token owns it, and hands it to whoever is next. Also takes the token out of the queue.
 *
 * KEYS    1 the lock, 2 its queue
 * ARGV    1 the caller's token, 2 its channel, 3 a token of the same process that goes before the queue ("": none)
 * Result  1 if the token owned the key, else 0
 */
export const releaseScript: Script<[key: string, queue: string], [token: string, channel: string, heir: string]> =
  script(`${CLOCK_LUA}${QUEUE_LUA}
local key, queue = KEYS[1], KEYS[2]
local token, channel, heir = ARGV[1], ARGV[2], ARGV[3]

-- Compare and delete.
local owned = redis.call('GET', key) == token
if owned then
  redis.call('DEL', key)
end

if owned and heir ~= '' then
  redis.call('SET', key, heir, 'PX', ${SHORT_GRANT_MS})
elseif redis.call('EXISTS', queue) == 1 then
  redis.call('ZREM', queue, ticket(token, channel))
  handOver(key, queue)
end
return owned and 1 or 0
`);
