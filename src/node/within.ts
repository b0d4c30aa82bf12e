/** Waits for `work` to end, well or badly, but no longer than `ms`. True if it ended well in time. */
export function succeedsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    work
      .then(
        () => true,
        () => false,
      )
      .then(resolve)
      .finally(() => clearTimeout(timer));
  });
}
