import { signal, useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OrderLine } from "../../../client/index.js";
import { shop } from "../api.js";
import { InputError } from "../errors.js";
import { figure, itemLabel } from "../format.js";
import { parseCount } from "../parse.js";
import { type Action, ActionDialog } from "../ui/action-dialog.js";
import { Checkbox, Radios, TextField } from "../ui/fields.js";
import { writeOnce } from "../write.js";
import { linesInWords, type Named } from "./parts.js";

export function Refund(props: { orderId: string; lines: Named<OrderLine>[]; onClose(): void }): VNode {
  const { orderId, onClose } = props;
  // The lines as the user saw them. So "everything" is what the dialog said, also when it is sent again.
  const [open] = useState(() =>
    props.lines
      .map((line) => ({ ...line, quantity: line.quantity - line.cancelledQuantity, typed: signal("") }))
      .filter(({ quantity }) => quantity > 0),
  );
  const extent = useSignal<"whole" | "lines">("whole");
  const restock = useSignal(true);
  const reason = useSignal("");

  function chosenLines(): typeof open {
    if (extent.value === "whole") return open;
    const chosen = open.map((line) => ({
      ...line,
      quantity: parseCount(`The refund of ${itemLabel(line)}`, line.typed.value.trim() || "0", 0, line.quantity),
    }));
    if (chosen.every(({ quantity }) => quantity === 0)) throw new InputError("Type how many units to refund.");
    return chosen.filter(({ quantity }) => quantity > 0);
  }

  function plan(): Action {
    const chosen = chosenLines();
    const lines = chosen.map(({ sku, quantity }) => ({ sku, quantity }));
    const refund = { lines, restock: restock.value, reason: reason.value.trim() || null };
    const stock = restock.value ? restockInWords(chosen) : "The units do not go back on sale.";
    return {
      effect: `This refunds ${linesInWords(chosen)}. ${stock} No money moves here: your shop pays the buyer back.`,
      async perform() {
        await writeOnce(["refund", orderId, refund], (options) => shop.value.refund(orderId, refund, options));
        return `Refunded ${linesInWords(chosen)}.`;
      },
    };
  }

  return (
    <ActionDialog title="Refund" confirm="Refund" plan={plan} onClose={onClose}>
      <Radios label="What to refund" value={extent} options={{ whole: "All that is left", lines: "Some units" }} />
      {extent.value === "lines" &&
        open.map(({ sku, name, quantity, typed }) => (
          <TextField
            key={sku}
            label={name ? `${name} (${sku})` : sku}
            type="count"
            value={typed}
            hint={`Up to ${figure(quantity)}.`}
          />
        ))}
      <Checkbox label="Put the units back on sale" value={restock} />
      <TextField label="Reason" value={reason} hint="It stays in the ledger for ever, so leave out personal details." />
    </ActionDialog>
  );
}

function restockInWords(lines: Named<OrderLine>[]): string {
  if (!lines.some(({ archived }) => archived)) return "The units go back on sale.";
  return "The units go back in stock, but an archived item stays off sale.";
}
