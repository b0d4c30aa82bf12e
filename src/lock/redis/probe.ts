import { randomUUID } from "node:crypto";
import type { Driver } from "../drivers/driver.js";
import { unavailableError } from "../errors.js";
import type { Attempt, Backend } from "../key-store.js";
import { forgetScript } from "../scripts/forget.js";
import { within } from "../within.js";
import { sideKeys } from "./side-keys.js";

const ANSWER_MS = 2000;
const TTL_MS = 3000;

/** Takes and releases a new key, so that probes never meet. It makes no lease, and so no events. */
export async function probe(
  backend: Pick<Backend, "storeFor">,
  drivers: readonly Driver[],
  prefix: string,
): Promise<void> {
  const token = randomUUID();
  const key = prefix + token;
  const store = backend.storeFor(key, undefined);

  async function takeAndRelease(): Promise<Attempt> {
    const attempt = await store.acquire(token, TTL_MS, 0);
    // Also after a failure: a script that fails halfway keeps what it wrote.
    const released = store.release(token);
    for (const driver of drivers) forgetScript(driver, [sideKeys(driver, key).fence], []).catch(() => {});
    if (attempt.outcome === "granted") await released;
    return attempt;
  }

  const attempt = await within(ANSWER_MS, takeAndRelease(), undefined);
  if (attempt?.outcome === "granted") return;
  throw unavailableError(prefix, attempt?.outcome === "failed" ? attempt.error : undefined);
}
