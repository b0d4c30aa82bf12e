import { CLOCK_LUA } from "./clock.js";
import { type Script, script } from "./script.js";

/**
 * For a token that holds a quorum: records its fence on this server, and takes the key here too if it is free,
 * so that the lease survives the loss of any minority.
 *
 * KEYS    1 the lock, 2 its last fence
 * ARGV    1 the token, 2 the TTL in ms, 3 the fence
 * Result  1
 */
export const spreadScript: Script<[key: string, fence: string], [token: string, ttlMs: number, fence: number]> =
  script(`${CLOCK_LUA}
redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2])
keepFence(KEYS[2], math.max(redis.call('GET', KEYS[2]) or 0, ARGV[3]))
return 1
`);
