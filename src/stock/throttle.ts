import { overloaded } from "./refusal.js";

export interface ThrottleLimits {
  atOnce: number;
  maxWaiting: number;
  maxWaitMs: number;
  /** While `mustRest`, a job is followed by a pause this many times as long as the job. */
  restFactor: number;
  maxRestMs: number;
  mustRest(): boolean;
}

/** Runs a few jobs at a time, in order of arrival. A job that cannot start in time is refused as `overloaded`. */
export class Throttle {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly limits: ThrottleLimits) {}

  async run<T>(job: () => Promise<T>): Promise<T> {
    const { atOnce, restFactor, maxRestMs, mustRest } = this.limits;
    if (this.running < atOnce) this.running += 1;
    else await this.waitForTurn();

    const startedAt = performance.now();
    try {
      return await job();
    } finally {
      const restMs = Math.min(maxRestMs, (performance.now() - startedAt) * restFactor);
      if (mustRest()) setTimeout(() => this.passTurn(), restMs);
      else this.passTurn();
    }
  }

  private waitForTurn(): Promise<void> {
    if (this.waiting.size >= this.limits.maxWaiting) throw overloaded();
    return new Promise((resolve, reject) => {
      const start = (): void => {
        clearTimeout(giveUp);
        resolve();
      };
      const giveUp = setTimeout(() => {
        this.waiting.delete(start);
        reject(overloaded());
      }, this.limits.maxWaitMs);
      this.waiting.add(start);
    });
  }

  private passTurn(): void {
    const [next] = this.waiting;
    if (next) {
      this.waiting.delete(next);
      next();
    } else this.running -= 1;
  }
}
