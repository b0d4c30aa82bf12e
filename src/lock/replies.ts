import type { LockClient } from "./client.js";
import type { Attempt } from "./key-store.js";
import { connectionFor } from "./topologies/cluster.js";
import { within } from "./within.js";

// What a script's reply, or the lack of one, means. With `stringNumbers` a client returns digits, hence `Number`.

const RELEASE_ANSWER_MS = 1000;
const RELEASE_RETRY_MS = 200;
const RELEASE_RETRIES = 30;
/** A command that is denied inside a script has no NOPERM code, and its wording depends on the version. */
const PERMANENT_ERROR = /\b(NOAUTH|NOPERM|WRONGPASS|WRONGTYPE|ACL failure|user executing the script)\b/;

export function toAttempt(client: LockClient, reply: Promise<unknown>): Promise<Attempt> {
  return reply.then(
    (result): Attempt => {
      const [granted, value] = (result as unknown[]).map(Number) as [number, number];
      if (granted === 1) return { outcome: "granted", fence: value };
      return { outcome: "busy", retryInMs: value < 0 ? Infinity : value + 1 };
    },
    (error: unknown) => ({ outcome: "failed", error, permanent: isPermanent(client, error) }),
  );
}

export function isYes(result: unknown): boolean {
  return Number(result) === 1;
}

/** True unless Redis says, at the first sending, that the token did not own the key. */
export function wasReleased(client: LockClient, key: string, send: () => Promise<unknown>): Promise<boolean> {
  const connection = connectionFor(client, key);
  const sentOn = connection?.status === "ready" ? connection.stream : undefined;
  // An answer on another socket is the answer to a resend, which finds the key already released.
  return send().then(
    (result) => isYes(result) || (sentOn !== undefined && sentOn !== connectionFor(client, key)?.stream),
  );
}

/** Counts a release that fails or takes long as done. Trying on in the background spares the next holder the TTL. */
export function settleRelease(
  client: LockClient,
  key: string,
  send: (isRetry: boolean) => Promise<unknown>,
): Promise<boolean> {
  const release = (retries: number): Promise<boolean> =>
    wasReleased(client, key, () => send(retries > 0)).catch((error: unknown) => {
      if (retries < RELEASE_RETRIES && !isPermanent(client, error)) {
        setTimeout(release, RELEASE_RETRY_MS, retries + 1).unref();
      }
      return true;
    });
  return within(RELEASE_ANSWER_MS, release(0), true);
}

function isPermanent(client: LockClient, error: unknown): boolean {
  return client.status === "end" || PERMANENT_ERROR.test((error as Error).message);
}
