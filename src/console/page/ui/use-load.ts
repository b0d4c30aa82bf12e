import { useEffect, useState } from "preact/hooks";
import { revisitCount } from "../address.js";
import { writeCount } from "../write.js";

export interface Load<T> {
  value: T | undefined;
  error: unknown;
  reload(): void;
}

type Result<T> = { of: string; value?: T; error?: unknown };

/**
 * Reads a value, and again after each write or revisit. `inputs` are what `read` depends on: a value never shows for
 * other inputs than its own. With `everyMs` it also reads again by itself, while the tab is visible.
 */
export function useLoad<T>(inputs: unknown[], read: (signal: AbortSignal) => Promise<T>, everyMs?: number): Load<T> {
  const of = JSON.stringify(inputs);
  const [result, setResult] = useState<Result<T>>();
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    const ending = new AbortController();
    let timer: number | undefined;
    async function load(): Promise<void> {
      const outcome = await read(ending.signal).then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (ending.signal.aborted) return;
      setResult((last) => ({ ...(last?.of === of && last), ...outcome, of }));
      loadLater();
    }
    function loadLater(): void {
      if (everyMs) timer = setTimeout(() => (document.hidden ? loadLater() : load()), everyMs);
    }
    void load();
    return () => {
      ending.abort();
      clearTimeout(timer);
    };
  }, [of, attempt, writeCount.value, revisitCount.value]);

  function reload(): void {
    setResult((last) => last && { ...last, error: undefined });
    setAttempt((last) => last + 1);
  }
  const { value, error } = result?.of === of ? result : {};
  return { value, error, reload };
}
