/** Reports a failure and lets the benchmark go on. It exits with 1 in the end. */
export function reportFailure(error: unknown): void {
  console.error(error);
  process.exitCode = 1;
}

export class CleanUps {
  readonly #waiting: (() => unknown)[] = [];

  readonly defer = (cleanUp: () => unknown): void => void this.#waiting.unshift(cleanUp);

  /** The latest first, and all of them even if one fails. */
  async run(): Promise<void> {
    for (const cleanUp of this.#waiting.splice(0)) await Promise.resolve().then(cleanUp).catch(reportFailure);
  }
}
