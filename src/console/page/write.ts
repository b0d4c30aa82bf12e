import { type Signal, signal } from "@preact/signals";
import { StocklockError } from "../../client/index.js";
import { newKey } from "../../client/key.js";

/** After this time, the same change counts as a new one. */
const KEEP_KEY_MS = 15 * 60_000;

/** Grows after each write, so that what is on screen is read again. */
export const writeCount: Signal<number> = signal(0);

/**
 * Sends a change under an idempotency key. `change` describes it, such as `["restock", sku, 5]`. Until the service has
 * given a clear answer, the same change gets the same key, also after a reload. So trying again never does it twice.
 */
export async function writeOnce<T>(change: unknown[], send: (options: { key: string }) => Promise<T>): Promise<T> {
  const name = `stocklock-key ${JSON.stringify(change)}`;
  const kept: { key: string; at: number } | null = JSON.parse(sessionStorage.getItem(name) ?? "null");
  const key = kept && Date.now() - kept.at < KEEP_KEY_MS ? kept.key : newKey();
  sessionStorage.setItem(name, JSON.stringify({ key, at: Date.now() }));
  try {
    const answer = await send({ key });
    sessionStorage.removeItem(name);
    return answer;
  } catch (error) {
    if (error instanceof StocklockError && error.status < 500) sessionStorage.removeItem(name);
    throw error;
  } finally {
    writeCount.value += 1;
  }
}
