/** The result of work that never rejects, or `fallback` once `limitMs` has passed. */
export function within<T>(limitMs: number, work: Promise<T>, fallback: T): Promise<T> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, limitMs, fallback);
    work.then((result) => {
      clearTimeout(timer);
      resolve(result);
    });
  });
}
