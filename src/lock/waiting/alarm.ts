/** A sleep that can be ended early. A wake-up that comes before the sleep is remembered, so none is missed. */
export class Alarm {
  #rung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  reset(): void {
    this.#rung = false;
  }

  sleep(limitMs: number): Promise<void> | undefined {
    if (this.#rung) return undefined;
    return new Promise((resolve) => {
      this.#wake = () => {
        clearTimeout(timer);
        this.#wake = undefined;
        resolve();
      };
      const timer = setTimeout(this.#wake, limitMs);
    });
  }
}
