import type { VNode } from "preact";
import type { Item } from "../../../client/index.js";
import type { UsedBy } from "../../answers.js";
import { param } from "../address.js";
import { endpoints } from "../api.js";
import { figure } from "../format.js";
import { ItemLink } from "../ui/link.js";
import { Pager } from "../ui/pager.js";
import { Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { useLoad } from "../ui/use-load.js";
import type { Catalogue } from "./sale-state.js";

/** What an item uses, and what uses it. */
export function ItemUses({ item: { sku, uses }, catalogue }: { item: Item; catalogue: Catalogue }): VNode {
  const query = { sku, after: param("usedBy") || undefined };
  const usedBy = useLoad([query], (signal) => endpoints.value.get<UsedBy>("/dashboard/used-by", { ...query, signal }));
  const used = uses.map((line) => ({ ...line, name: catalogue.get(line.sku)?.name ?? null }));
  return (
    <>
      <Lines title="It uses" rows={used} ifNone="It uses no other item." />
      <Loaded load={usedBy}>
        {({ items, next }) => (
          <>
            <Lines title="It is used by" rows={items} ifNone="No other item uses it." />
            <Pager label="the items that use it" name="usedBy" next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Lines({ title, rows, ifNone }: { title: string; rows: UsedBy["items"]; ifNone: string }): VNode {
  if (rows.length === 0) return <p class="muted">{ifNone}</p>;
  return (
    <>
      <h3>{title}</h3>
      <Table
        label={title}
        rows={rows}
        columns={[
          { title: "Item", cell: (row) => <ItemLink {...row} /> },
          { title: "Units each", kind: "figure", cell: ({ quantity }) => figure(quantity) },
        ]}
      />
    </>
  );
}
