import { pause } from "../stock/deadline.js";
import { quoted, Refusal, type RefusalCode } from "../stock/refusal.js";
import type { StockService } from "../stock/service.js";
import { byRow, type Finding, refuseMistakes } from "./findings.js";
import { keyOf, type Plan, type Step, type Tally } from "./plan.js";

/** As many as one round takes. */
const ROWS_UNDER_WAY = 500;
const TEMPORARY: RefusalCode[] = ["unavailable", "overloaded", "outcome_unknown"];
const RETRY_AFTER_MS = 250;

export interface WriteOptions {
  /** Stops the run once the rows that are under way have their answers. */
  signal?: AbortSignal;
  /** How long a row is repeated while Redis or MySQL is unavailable. */
  patienceMs?: number;
  onProgress?(done: number, total: number): void;
}

export interface Written extends Tally {
  /** Rows that passed the check, but were refused because their items changed afterwards. */
  refused: Finding[];
  /** Rows that were not reached, or whose outcome is unknown. */
  unfinished: number;
}

type Stock = Pick<StockService, "importRow">;

/** Sends a plan's rows through the rounds. Throws an `ImportError` if its key was used for other rows. */
export async function writePlan(plan: Plan, stock: Stock, options: WriteOptions = {}): Promise<Written> {
  const writer = new Writer(plan, stock, options);
  await writer.writeAll(plan.repeats);
  refuseMistakes(writer.written.refused);
  for (const stage of plan.stages) await writer.writeAll(stage);
  writer.written.refused.sort(byRow);
  return writer.written;
}

class Writer {
  readonly written: Written;
  private readonly total: number;
  private hasGivenUp = false;

  constructor(
    private readonly plan: Plan,
    private readonly stock: Stock,
    private readonly options: WriteOptions,
  ) {
    this.total = plan.stages.reduce((sum, stage) => sum + stage.length, plan.repeats.length);
    const tally = { created: 0, changed: 0, leftAlone: plan.existing, alreadyDone: 0 };
    this.written = { ...tally, refused: [], unfinished: this.total };
  }

  async writeAll(steps: Step[]): Promise<void> {
    const waiting = steps.values();
    const work = async () => {
      for (const step of waiting) {
        if (this.mustStop) return;
        await this.write(step);
      }
    };
    await Promise.all(Array.from({ length: ROWS_UNDER_WAY }, work));
  }

  private get mustStop(): boolean {
    return this.hasGivenUp || this.options.signal?.aborted === true;
  }

  private async write(step: Step): Promise<void> {
    const { patienceMs = 30_000, onProgress } = this.options;
    const giveUpAt = performance.now() + patienceMs;
    let refusal = await this.send(step);
    while (refusal && TEMPORARY.includes(refusal.code)) {
      if (performance.now() >= giveUpAt) this.hasGivenUp = true;
      if (this.mustStop) return;
      await pause(RETRY_AFTER_MS);
      refusal = await this.send(step);
    }

    const { written } = this;
    if (!refusal) written[step.effect] += 1;
    else if (refusal.code === "item_exists") written.leftAlone += 1;
    else written.refused.push({ row: step.item.row, message: explained(refusal, step.item.sku) });
    written.unfinished -= 1;
    onProgress?.(this.total - written.unfinished, this.total);
  }

  /** A row that changes nothing is sent too. Without its key in the ledger, a repeat would undo the sales since. */
  private async send({ item: { sku, count, name, rules, uses } }: Step): Promise<Refusal | undefined> {
    try {
      const { plan } = this;
      await this.stock.importRow({ mode: plan.mode, sku, count, name, rules, uses }, { key: keyOf(plan, sku) });
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error;
      this.hasGivenUp = true;
      throw error;
    }
  }
}

function explained({ code, detail }: Refusal, sku: string): string {
  if (code !== "idempotency_key_reused") return detail;
  return `${quoted(sku)} was imported with other values or another mode in an earlier run of this import. Start a new import, with a new key (--key).`;
}
