import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Rules } from "../../../client/index.js";
import { shop } from "../api.js";
import { InputError } from "../errors.js";
import { itemLabel } from "../format.js";
import { serviceNow } from "../session.js";
import { type Action, ActionDialog } from "../ui/action-dialog.js";
import { TextField } from "../ui/fields.js";
import { writeOnce } from "../write.js";
import { readBeforeEdit } from "./read-before-edit.js";
import { RuleFields, rulesInWords, useRuleFields } from "./rule-fields.js";
import type { ItemDialogProps } from "./stock-dialogs.js";

export function Rename({ item: { sku, name: before }, onClose }: ItemDialogProps): VNode {
  const typed = useSignal(before ?? "");
  function plan(): Action {
    const name = typed.value.trim();
    if (!name) throw new InputError("Type a name.");
    return {
      effect: `This gives “${sku}” the name “${name}”.`,
      async perform() {
        await readBeforeEdit(sku);
        await writeOnce(["rename", sku, name], (options) => shop.value.setItem(sku, { name }, options));
        return `“${sku}” is now called “${name}”.`;
      },
    };
  }
  return (
    <ActionDialog title="Rename" confirm="Save" plan={plan} onClose={onClose}>
      <TextField label="Name" value={typed} required />
    </ActionDialog>
  );
}

export function EditRules({ item, onClose }: ItemDialogProps): VNode {
  const [before] = useState(item.rules);
  const fields = useRuleFields(before);
  function plan(): Action {
    const rules = fields.read();
    // Only what was edited is sent, so that a colleague's change of another rule stays.
    const edited = Object.fromEntries(
      Object.entries(rules).filter(([name, rule]) => rule !== before[name as keyof Rules]),
    );
    return {
      effect: `This changes the rules of ${itemLabel(item)}. ${rulesInWords({ ...item.rules, ...edited })}`,
      async perform() {
        await writeOnce(["rules", item.sku, edited], (options) => shop.value.changeRules(item.sku, edited, options));
        return `The rules of ${itemLabel(item)} are saved.`;
      },
    };
  }
  return (
    <ActionDialog title="Edit the rules" confirm="Save" plan={plan} onClose={onClose}>
      <RuleFields fields={fields} />
    </ActionDialog>
  );
}

export function CloseSale({ item, onClose }: ItemDialogProps): VNode {
  async function perform(): Promise<string> {
    const closesAt = new Date(serviceNow()).toISOString();
    // A sale cannot close before it opens.
    const rules = (item.rules.opensAt ?? "") >= closesAt ? { closesAt, opensAt: null } : { closesAt };
    await writeOnce(["rules", item.sku, rules], (options) => shop.value.changeRules(item.sku, rules, options));
    return `The sale of ${itemLabel(item)} is closed.`;
  }
  const effect = `This closes the sale of ${itemLabel(item)} now, and of all items that use it. Buyers who hold units can still pay. To open it again, edit its rules.`;
  const plan = () => ({ effect, perform });
  return <ActionDialog title="Close the sale" confirm="Close the sale" isDangerous plan={plan} onClose={onClose} />;
}

export function Archive({ item, onClose }: ItemDialogProps): VNode {
  async function perform(): Promise<string> {
    await writeOnce(["archive", item.sku], (options) => shop.value.archive(item.sku, options));
    return `${itemLabel(item)} is archived.`;
  }
  const effect = `This takes ${itemLabel(item)} off sale and out of the lists. Its ledger stays, its orders can be refunded, and you can bring it back.`;
  return (
    <ActionDialog title="Archive" confirm="Archive" isDangerous plan={() => ({ effect, perform })} onClose={onClose} />
  );
}

export function BringBack({ item, onClose }: ItemDialogProps): VNode {
  async function perform(): Promise<string> {
    const { sku, uses } = item;
    await writeOnce(["bring back", sku, uses], (options) => shop.value.setItem(sku, { uses }, options));
    return `${itemLabel(item)} is back in the catalogue.`;
  }
  const effect = `This brings ${itemLabel(item)} back, with the stock that it has. ${rulesInWords(item.rules)}`;
  return <ActionDialog title="Bring back" confirm="Bring back" plan={() => ({ effect, perform })} onClose={onClose} />;
}
