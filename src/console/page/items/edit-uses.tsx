import { type Signal, signal, useSignal } from "@preact/signals";
import type { VNode } from "preact";
import type { Line } from "../../../client/index.js";
import { MAX_QUANTITY } from "../../../stock/model.js";
import { shop } from "../api.js";
import { figure, itemLabel } from "../format.js";
import { parseCount } from "../parse.js";
import { type Action, ActionDialog } from "../ui/action-dialog.js";
import { TextField } from "../ui/fields.js";
import { ItemPicker } from "../ui/item-picker.js";
import { writeOnce } from "../write.js";
import type { ItemDialogProps } from "./stock-dialogs.js";

const rowOf = ({ sku, quantity }: Line): { sku: string; typed: Signal<string> } => ({
  sku,
  typed: signal(`${quantity}`),
});

export function EditUses({ item, onClose }: ItemDialogProps): VNode {
  const rows = useSignal(item.uses.map(rowOf));
  const without = (sku: string) => rows.value.filter((row) => row.sku !== sku);

  function plan(): Action {
    const uses = rows.value.map(({ sku, typed }) => ({
      sku,
      quantity: parseCount(`The quantity of “${sku}”`, typed.value, 1, MAX_QUANTITY),
    }));
    const taken = uses.map(({ sku, quantity }) => `${figure(quantity)} of “${sku}”`).join(", ");
    return {
      effect: `From now on, each unit of ${itemLabel(item)} ${taken ? `also takes ${taken}` : "takes no other item"}.`,
      async perform() {
        await writeOnce(["uses", item.sku, uses], (options) => shop.value.setItem(item.sku, { uses }, options));
        return `What ${itemLabel(item)} uses is saved.`;
      },
    };
  }

  return (
    <ActionDialog title="Edit what it uses" confirm="Save" plan={plan} onClose={onClose}>
      <ItemPicker
        label="Add an item"
        onPick={({ sku }) => (rows.value = [...without(sku), rowOf({ sku, quantity: 1 })])}
      />
      {rows.value.map(({ sku, typed }) => (
        <div key={sku} class="row">
          <TextField label={`Units of ${sku}`} type="count" value={typed} required />
          <button type="button" aria-label={`Remove ${sku}`} onClick={() => (rows.value = without(sku))}>
            Remove
          </button>
        </div>
      ))}
    </ActionDialog>
  );
}
