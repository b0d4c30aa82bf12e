/** Settles as `work` does, or after `ms` rejects with what `onLate` returns. The work itself goes on. */
export function withDeadline<T>(ms: number, work: Promise<T>, onLate: () => unknown): Promise<T> {
  return new Promise((resolve, reject) => {
    const deadline = setTimeout(() => reject(onLate()), ms);
    work.then(resolve, reject).finally(() => clearTimeout(deadline));
  });
}

export function pause(ms: number, { keepsAlive = true } = {}): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    if (!keepsAlive) timer.unref();
  });
}
