/** A signal that aborts when any of its sources does. Unlike `AbortSignal.any`, it can remove its listeners. */
export class AnySignal {
  readonly #sources: readonly { readonly signal: AbortSignal }[];
  readonly #controller = new AbortController();
  readonly #follow = (event: Event): void => this.#controller.abort((event.target as AbortSignal).reason);

  constructor(sources: readonly { readonly signal: AbortSignal }[]) {
    this.#sources = sources;
    for (const { signal } of sources) signal.addEventListener("abort", this.#follow);
  }

  get signal(): AbortSignal {
    // Looking at a lease makes it notice a loss whose timer is late.
    for (const { signal } of this.#sources) if (signal.aborted) this.#controller.abort(signal.reason);
    return this.#controller.signal;
  }

  stopListening(): void {
    for (const { signal } of this.#sources) signal.removeEventListener("abort", this.#follow);
  }
}
