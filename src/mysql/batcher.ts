import { setImmediate as nextTurn } from "node:timers/promises";
import { succeedsWithin } from "../stock/deadline.js";

/** A call that takes this long may be stuck on a row or a connection, and no longer blocks the next. */
const STUCK_MS = 100;

interface Batch<Input, Output> {
  inputs: Input[];
  output: Promise<Output>;
}

/**
 * Makes one call at a time, for all who arrived meanwhile. There is no batching timer: a lone caller goes at once.
 * Reads and commits that share one batcher form a few large batches. In parallel they would form many small ones.
 */
export class Batcher {
  private lastCall: Promise<unknown> = Promise.resolve();

  /** Turns a function of many inputs into a function of one. All callers in a batch get the same output. */
  batched<Input, Output>(
    call: (inputs: Input[]) => Promise<Output>,
    batchSize: number,
  ): (input: Input) => Promise<Output> {
    let open: Batch<Input, Output> | undefined;
    return (input) => {
      if (!open || open.inputs.length >= batchSize) {
        const inputs: Input[] = [];
        const output = this.inTurn(() => {
          if (open?.inputs === inputs) open = undefined;
          return call(inputs);
        });
        open = { inputs, output };
      }
      open.inputs.push(input);
      return open.output;
    };
  }

  private inTurn<Output>(call: () => Promise<Output>): Promise<Output> {
    // Those who come in one turn of the event loop go together.
    const started = this.lastCall.then(() => nextTurn());
    const output = started.then(call);
    this.lastCall = started.then(() => succeedsWithin(STUCK_MS, output));
    return output;
  }
}
