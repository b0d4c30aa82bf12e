import type { ComponentChildren, VNode } from "preact";
import { StocklockError } from "../../../client/index.js";
import { explain } from "../errors.js";
import type { Load } from "./use-load.js";

export function Loading(): VNode {
  return (
    <p class="state loading" role="status">
      Loading…
    </p>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="state">{children}</p>;
}

export function Failed({ error, retry }: { error: unknown; retry(): void }): VNode {
  const isFinal = error instanceof StocklockError && error.status < 500;
  return (
    <div class="problem" role="alert">
      <span>{explain(error)}</span>
      {!isFinal && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Why a form's action failed. Nothing if it has not. */
export function Problem({ error }: { error: unknown }): VNode | null {
  if (error === undefined) return null;
  return (
    <p class="problem" role="alert">
      {explain(error)}
    </p>
  );
}

/** Shows a load's value once there is one. If reading it again fails, the old value stays under the error. */
export function Loaded<T>({ load, children }: { load: Load<T>; children(value: T): ComponentChildren }): VNode {
  const { value, error, reload } = load;
  return (
    <>
      {error !== undefined && <Failed error={error} retry={reload} />}
      {value === undefined ? error === undefined && <Loading /> : children(value)}
    </>
  );
}
