import { useEffect, useState } from "preact/hooks";

const RENDER_EVERY_MS = 250;

/**
 * Since when the tab has been visible. It also renders again and again, because the page must also show that no answer
 * has come.
 */
export function useVisibleSince(): number {
  const [clock, setClock] = useState(() => ({ visibleSince: performance.now() }));
  useEffect(() => {
    const restart = (): void => setClock({ visibleSince: performance.now() });
    const timer = setInterval(() => document.hidden || setClock((last) => ({ ...last })), RENDER_EVERY_MS);
    document.addEventListener("visibilitychange", restart);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", restart);
    };
  }, []);
  return clock.visibleSince;
}
