import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { MAX_STOCK } from "../../../stock/model.js";
import { go } from "../address.js";
import { shop } from "../api.js";
import { InputError } from "../errors.js";
import { count, itemLabel } from "../format.js";
import { parseCount } from "../parse.js";
import { type Action, ActionDialog } from "../ui/action-dialog.js";
import { Checkbox, TextField } from "../ui/fields.js";
import { writeOnce } from "../write.js";
import { RuleFields, rulesInWords, useRuleFields } from "./rule-fields.js";

export function CreateItem({ onClose }: { onClose(): void }): VNode {
  const [typedSku, typedName, typedCount] = [useSignal(""), useSignal(""), useSignal("")];
  const unlimited = useSignal(false);
  // They are part of the new item, so that it is never on sale without them.
  const ruleFields = useRuleFields();

  function plan(): Action {
    const [sku, name] = [typedSku.value.trim().normalize(), typedName.value.trim() || null];
    if (!sku) throw new InputError("Give the item a SKU.");
    const remaining = unlimited.value ? undefined : parseCount("The count", typedCount.value, 0, MAX_STOCK);
    const rules = ruleFields.read();
    const item = { name, remaining, unlimited: unlimited.value, rules, onlyIfNew: true };
    const stock = remaining === undefined ? "unlimited stock" : count(remaining, "unit");
    return {
      effect: `This creates ${itemLabel({ sku, name })} with ${stock}. ${rulesInWords(rules)}`,
      async perform() {
        await writeOnce(["create", sku, item], (options) => shop.value.setItem(sku, item, options));
        go({ page: "item", sku });
        return `Created ${itemLabel({ sku, name })}.`;
      },
    };
  }

  return (
    <ActionDialog title="New item" confirm="Create" plan={plan} onClose={onClose}>
      <TextField
        label="SKU"
        value={typedSku}
        hint="The code that your shop uses for it. It cannot change later."
        required
      />
      <TextField label="Name" value={typedName} />
      <Checkbox label="Unlimited: it has no count of its own" value={unlimited} />
      {!unlimited.value && <TextField label="Count" type="count" value={typedCount} required />}
      <RuleFields fields={ruleFields} />
    </ActionDialog>
  );
}
