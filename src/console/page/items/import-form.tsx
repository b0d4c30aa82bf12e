import { type Signal, useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useId, useRef } from "preact/hooks";
import { MAX_UPLOAD_MB } from "../../import/limits.js";
import { TextField } from "../ui/fields.js";
import { Card } from "../ui/screen.js";
import { MODES } from "./import-modes.js";
import type { Choices } from "./import-request.js";
import { dropPreview, preview, stage, startAfresh, type Unfinished, unfinished } from "./import-state.js";

export function ImportForm(): VNode {
  const id = useId();
  const picker = useRef<HTMLInputElement>(null);
  const now = stage.value;
  const earlier = unfinished.value;
  const given = now.name === "preview" ? now.request.choices : undefined;
  const mode = useSignal(given?.mode ?? "create");
  const skuColumn = useSignal(given?.skuColumn ?? "");
  const quantityColumn = useSignal(given?.quantityColumn ?? "");
  const location = useSignal(given?.location ?? "");
  const sheet = useSignal(given?.sheet ?? "");

  function submit(event: Event): void {
    event.preventDefault();
    const file = picker.current?.files?.[0];
    const typed = Object.entries({ skuColumn, quantityColumn, location, sheet }).map(([name, { value }]) => [
      name,
      value.trim(),
    ]);
    if (file) void preview(file, { mode: mode.value, ...Object.fromEntries(typed) });
  }

  return (
    <Card title={earlier ? "Finish an import" : "Choose a file"}>
      <form class="form" onSubmit={submit} onInput={dropPreview}>
        {earlier && <UnfinishedNote earlier={earlier} />}
        <div class="field">
          <label for={id}>File</label>
          <input id={id} ref={picker} type="file" required class="import-file" aria-describedby={`${id}-hint`} />
          <small id={`${id}-hint`}>
            CSV or Excel (xlsx), up to {MAX_UPLOAD_MB} MB, with a column of SKUs and one of counts. Exports of Shopify,
            WooCommerce, Square and Magento work too.
          </small>
        </div>
        {!earlier && (
          <>
            <Modes mode={mode} />
            {/* A problem with the file as a whole can often be fixed here. */}
            <details
              class="import-more"
              ref={(more) => void (more && asksForChoice() && more.setAttribute("open", ""))}
            >
              <summary>Columns, location and sheet</summary>
              <div class="import-fields">
                <TextField label="SKU column" value={skuColumn} hint="Its header, if it is not found" />
                <TextField label="Count column" value={quantityColumn} hint="Its header, if it is not found" />
                <TextField label="Location" value={location} hint="One of several, or “all” to add them up" />
                <TextField label="Sheet" value={sheet} hint="If several sheets have stock" />
              </div>
            </details>
          </>
        )}
        <div class="buttons">
          <button
            type="submit"
            class={now.name === "preview" ? undefined : "primary"}
            aria-busy={now.name === "checking"}
          >
            Preview
          </button>
          <span class="muted" role="status">
            {now.name === "checking" ? "Checking the file…" : "A preview changes nothing."}
          </span>
        </div>
      </form>
    </Card>
  );
}

function asksForChoice(): boolean {
  const now = stage.value;
  return now.name === "mistakes" && now.found.mistakes.total === 0;
}

function Modes({ mode }: { mode: Signal<Choices["mode"]> }): VNode {
  const name = useId();
  return (
    <fieldset class="import-modes">
      <legend>What is in the file?</legend>
      {(Object.keys(MODES) as Choices["mode"][]).map((option) => (
        <label key={option} class="choice">
          {/* On input, as the form does: it is drawn again before a change event would come. */}
          <input type="radio" name={name} checked={mode.value === option} onInput={() => (mode.value = option)} />
          <span>
            <strong>{MODES[option].label}</strong>
            <small>{MODES[option].hint}</small>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

function UnfinishedNote({ earlier }: { earlier: Unfinished }): VNode {
  return (
    <div class="problem">
      <span>
        The import of “{earlier.fileName}” ({MODES[earlier.choices.mode].label.toLowerCase()}) did not finish. Choose
        that file again, and only its missing rows are written.
      </span>
      <button type="button" onClick={startAfresh}>
        Start a new import
      </button>
    </div>
  );
}
