import { type Script, script } from "./script.js";

const MARK_TTL_MS = 10_000;

/**
 * Tells whether another client of a Redlock has reached this same server.
 *
 * KEYS    1 a key that only this Redlock uses
 * ARGV    1 the client's number
 * Result  the number of the first client that came
 */
export const markScript: Script<[mark: string], [client: number]> = script(`
redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ${MARK_TTL_MS})
return tonumber(redis.call('GET', KEYS[1]))
`);
