import type { LockClient } from "./client.js";
import { permitsOf } from "./modes/group-key.js";
import { inspectScript } from "./scripts/inspect.js";
import { sideKey } from "./side-keys.js";

/** A lock at one instant. It is for people: by the time it is read, it may be out of date. */
export interface LockState {
  mode: "free" | "exclusive" | "shared" | "permits";
  /** In the mode `permits`, how many there are. */
  permits?: number;
  /** At most 1,000 are listed. */
  holders: { token: string; ttlMs: number }[];
  /** Until the key is free, if nobody renews or releases it. `Infinity` for a key without an expiry. */
  ttlMs: number;
  /** This lock's waiting callers, and one for each other process in the queue. */
  waiters: number;
}

type Reply = [value: string, pttl: unknown, tickets: unknown, now: unknown, members: string[]];

/** Leaves out the tickets of `ownChannel`, whose callers are counted one by one. */
export async function inspectKey(client: LockClient, key: string, ownChannel: string): Promise<LockState> {
  const [queue, group] = [sideKey(client, key, "queue"), sideKey(client, key, "holders")];
  const [value, pttl, tickets, now, members] = (await inspectScript(
    client,
    [key, queue, group],
    [ownChannel],
  )) as Reply;
  const waiters = Number(tickets);
  if (Number(pttl) === -2) return { mode: "free", holders: [], ttlMs: 0, waiters };

  const ttlMs = Number(pttl) < 0 ? Infinity : Number(pttl);
  const permits = permitsOf(value);
  if (!permits) return { mode: "exclusive", holders: [{ token: value, ttlMs }], ttlMs, waiters };

  const holders = members.flatMap((token, at) =>
    at % 2 ? [] : { token, ttlMs: Number(members[at + 1]) - Number(now) },
  );
  return { ...(permits === Infinity ? { mode: "shared" } : { mode: "permits", permits }), holders, ttlMs, waiters };
}
