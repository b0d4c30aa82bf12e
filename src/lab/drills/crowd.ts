import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../stack/until.js";

const RETRY_MS = 50;
/** A buyer gives up on one purchase after this long. */
const PATIENCE_MS = 60_000;
const SIGN_OF_LIFE = 60;

/** Buyers who buy one unit after another, repeat a failed request under its key, and keep their own record. */
export class Crowd {
  /** One per acknowledged order. */
  readonly orderIds: (string | undefined)[] = [];
  /** How many answers, other than orders, had each `code`. */
  readonly others: Map<string, number> = new Map();
  /** The longest time between two orders. */
  stallMs = 0;
  private lastOrderAt: number | undefined;
  private buying = true;
  private readonly buyers: Promise<void>[] = [];

  constructor(
    private readonly url: string,
    private readonly skus: readonly string[],
  ) {}

  grow(count: number): void {
    for (let added = 0; added < count; added++) this.buyers.push(this.keepBuying(this.buyers.length));
  }

  /** Waits until some more orders have been acknowledged. */
  async buysOn(count: number = SIGN_OF_LIFE): Promise<void> {
    const wanted = this.orderIds.length + count;
    await until("selling to go on", () => this.orderIds.length >= wanted);
  }

  /** Each buyer first finds out what became of its last purchase. */
  async leave(): Promise<void> {
    this.buying = false;
    await Promise.all(this.buyers);
  }

  private async keepBuying(firstTurn: number): Promise<void> {
    for (let turn = firstTurn; this.buying; turn++) {
      const [sku, key, deadline] = [this.skus[turn % this.skus.length], randomUUID(), performance.now() + PATIENCE_MS];
      while (!(await this.settles(`${this.url}/stock/decrement?sku=${sku}`, key))) {
        if (performance.now() > deadline) return;
        await sleep(RETRY_MS);
      }
    }
  }

  private async settles(url: string, key: string): Promise<boolean> {
    const { status, orderId, code = "no_answer" } = await post(url, key);
    if (status !== 200) {
      this.others.set(code, (this.others.get(code) ?? 0) + 1);
      return status < 500;
    }
    const now = performance.now();
    this.stallMs = Math.max(this.stallMs, Math.round(now - (this.lastOrderAt ?? now)));
    this.lastOrderAt = now;
    this.orderIds.push(orderId);
    return true;
  }
}

async function post(url: string, key: string): Promise<{ status: number; orderId?: string; code?: string }> {
  try {
    const response = await fetch(url, { method: "POST", headers: { "idempotency-key": key } });
    return { ...((await response.json()) as object), status: response.status };
  } catch {
    return { status: 503 };
  }
}
