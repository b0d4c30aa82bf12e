import { setImmediate as nextTurn } from "node:timers/promises";

/** A call that takes this long may be stuck on a row or a connection, and no longer holds up the next. */
const STUCK_MS = 100;

interface Caller<Input, Output> {
  input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

/**
 * Makes one call at a time, for all who arrived meanwhile. There is no batching timer: a lone caller goes at once.
 * Reads and commits that take turns in one lane come in few large batches, where side by side they would trickle.
 */
export class Lane {
  private lastCall: Promise<unknown> = Promise.resolve();

  /** Turns a function of many inputs into a function of one. */
  share<Input, Output>(
    many: (inputs: Input[]) => Promise<Output[]>,
    batchSize: number,
  ): (input: Input) => Promise<Output> {
    const waiting: Caller<Input, Output>[] = [];

    async function callForBatch(): Promise<void> {
      const batch = waiting.splice(0, batchSize);
      try {
        const outputs = await many(batch.map((caller) => caller.input));
        for (const [index, output] of outputs.entries()) batch[index]?.resolve(output);
      } catch (error) {
        for (const caller of batch) caller.reject(error);
      }
    }

    return (input) =>
      new Promise((resolve, reject) => {
        if (waiting.length % batchSize === 0) this.book(callForBatch);
        waiting.push({ input, resolve, reject });
      });
  }

  private book(call: () => Promise<void>): void {
    this.lastCall = this.lastCall.then(async () => {
      await nextTurn(); // Those who come in one turn of the event loop go together.
      await new Promise((goOn) => {
        const stuck = setTimeout(goOn, STUCK_MS);
        void call().then(() => goOn(clearTimeout(stuck)));
      });
    });
  }
}
