import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { type Item, StocklockError } from "../../../client/index.js";
import { MAX_QUANTITY, MAX_STOCK } from "../../../stock/model.js";
import { shop } from "../api.js";
import { count, figure, itemLabel } from "../format.js";
import { parseCount } from "../parse.js";
import { type Action, ActionDialog } from "../ui/action-dialog.js";
import { Radios, TextField } from "../ui/fields.js";
import { writeOnce } from "../write.js";
import { readBeforeEdit } from "./read-before-edit.js";

export interface ItemDialogProps {
  item: Item;
  onClose(): void;
}

export function Restock({ item, onClose }: ItemDialogProps): VNode {
  const direction = useSignal<"add" | "remove">("add");
  const typed = useSignal("");

  function plan(): Action {
    const units = parseCount("The quantity", typed.value, 1, MAX_QUANTITY);
    const quantity = direction.value === "add" ? units : -units;
    const change = `${count(units, "unit")} ${quantity > 0 ? "to" : "from"} ${itemLabel(item)}`;
    return {
      effect: `This ${quantity > 0 ? "adds" : "removes"} ${change}.`,
      async perform() {
        const { remaining } = await writeOnce(["restock", item.sku, quantity], (options) =>
          shop.value.restock(item.sku, { quantity }, options),
        );
        return `${quantity > 0 ? "Added" : "Removed"} ${change}. That made ${figure(remaining)} in stock.`;
      },
    };
  }

  return (
    <ActionDialog title="Restock" confirm="Change the stock" plan={plan} onClose={onClose}>
      <TextField label="Quantity" type="count" value={typed} required />
      <Radios label="Change" value={direction} options={{ add: "Add units", remove: "Write units off" }} />
    </ActionDialog>
  );
}

export function SetCount({ item, onClose }: ItemDialogProps): VNode {
  const kind = useSignal<"remaining" | "onHand">("remaining");
  const typed = useSignal("");
  // The stock that the user has seen. The page reads the item again meanwhile, but that must not move this.
  const seen = useSignal(item.remaining ?? 0);

  function plan(): Action {
    const units = parseCount("The count", typed.value, 0, MAX_STOCK);
    const change = { [kind.value]: units, expectedRemaining: seen.value };
    const after = kind.value === "onHand" ? `${figure(units)} less the ${figure(item.held)} held` : figure(units);
    return {
      effect: `This changes the stock of ${itemLabel(item)} from ${figure(seen.value)} to ${after}.`,
      async perform() {
        await readBeforeEdit(item.sku);
        try {
          const { remaining } = await writeOnce(["set", item.sku, change], (options) =>
            shop.value.setItem(item.sku, change, options),
          );
          return `The stock of ${itemLabel(item)} is set to ${figure(remaining)}.`;
        } catch (error) {
          // The error tells the user the new stock, so they may now confirm against that.
          if (error instanceof StocklockError && error.code === "stock_changed") seen.value = error.remaining ?? 0;
          throw error;
        }
      },
    };
  }

  const kinds = { remaining: "Units for sale", onHand: "Units on the shelf, those that buyers hold included" };
  return (
    <ActionDialog title="Set the count" confirm="Set the count" plan={plan} onClose={onClose}>
      <TextField label="Count" type="count" value={typed} required />
      <Radios label="What you counted" value={kind} options={kinds} />
    </ActionDialog>
  );
}
