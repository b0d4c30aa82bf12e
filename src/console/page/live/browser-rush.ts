import { type ReadonlySignal, signal } from "@preact/signals";
import { StocklockError } from "../../../client/index.js";
import { countProblem, emptyRush, isHopeless, type Rush } from "../../live/rush.js";
import { shop } from "../api.js";
import { InputError } from "../errors.js";

/** A browser opens six connections to a host, and the page needs some for itself. */
export const BROWSER_RUSH = { buyers: 2000, atOnce: 3, maxMs: 20_000, timeoutMs: 2000 } as const;
/** Each failure has been tried again until its timeout, so a few failures are enough to stop. */
const MAX_FAILURES_WITHOUT_A_SALE = 3;

const latest = signal<Rush>();

export const browserRush: ReadonlySignal<Rush | undefined> = latest;

/** A rush for a demo that does not run under `stocklock up`: this browser places the orders. */
export function startBrowserRush(sku: string): void {
  if (latest.value?.isOver === false) throw new InputError("A rush is still under way. Wait until it has ended.");
  const { buyers, atOnce, maxMs, timeoutMs } = BROWSER_RUSH;
  const rush = emptyRush(sku, buyers);
  const deadline = performance.now() + maxMs;
  const givesUp = (): boolean => isHopeless(rush) || (rush.sold === 0 && rush.failed >= MAX_FAILURES_WITHOUT_A_SALE);
  let sent = 0;

  async function keepBuying(): Promise<void> {
    while (sent < buyers && performance.now() < deadline && !givesUp()) {
      try {
        await shop.value.buy({ sku, buyer: `buyer-${++sent}` }, { timeoutMs });
        rush.sold += 1;
      } catch (error) {
        const { status, code } = error instanceof StocklockError ? error : { status: 500, code: "internal_error" };
        countProblem(rush, status, code);
      }
      latest.value = { ...rush };
    }
  }

  latest.value = { ...rush };
  void Promise.all(Array.from({ length: atOnce }, keepBuying)).then(() => (latest.value = { ...rush, isOver: true }));
}
