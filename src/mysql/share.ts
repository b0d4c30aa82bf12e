export interface SharingLimits {
  /** Calls under way at once. What arrives while all are busy shares the next one. */
  concurrency: number;
  batchSize: number;
}

interface Caller<Input, Output> {
  input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

/** Lets callers that arrive together share one call of `many`. There is no timer: a lone caller goes at once. */
export function share<Input, Output>(
  many: (inputs: Input[]) => Promise<Output[]>,
  { concurrency, batchSize }: SharingLimits,
): (input: Input) => Promise<Output> {
  const waiting: Caller<Input, Output>[] = [];
  let running = 0;

  async function serve(): Promise<void> {
    running += 1;
    while (waiting.length > 0) {
      const batch = waiting.splice(0, batchSize);
      try {
        const outputs = await many(batch.map((caller) => caller.input));
        for (const [index, output] of outputs.entries()) batch[index]?.resolve(output);
      } catch (error) {
        for (const caller of batch) caller.reject(error);
      }
    }
    running -= 1;
  }

  return (input) =>
    new Promise((resolve, reject) => {
      waiting.push({ input, resolve, reject });
      if (running < concurrency) void serve();
    });
}
