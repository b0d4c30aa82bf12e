import { withDeadline } from "../stock/deadline.js";

/** Waits for `work` to end, well or badly, but no longer than `ms`. True if it ended well in time. */
export function succeedsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  return withDeadline(ms, work, () => "late").then(
    () => true,
    () => false,
  );
}
