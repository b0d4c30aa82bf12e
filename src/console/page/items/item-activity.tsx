import type { VNode } from "preact";
import type { Hold, Item } from "../../../client/index.js";
import { param } from "../address.js";
import { shop } from "../api.js";
import { figure, signed, time, ZONE } from "../format.js";
import { EntryEvent } from "../orders/entry-event.js";
import { HoldTable } from "../orders/tables.js";
import { Pager } from "../ui/pager.js";
import { Card } from "../ui/screen.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { useLoad } from "../ui/use-load.js";

const PAGE = { limit: 15, newestFirst: true };
const REFRESH_MS = 10_000;

export function LiveHolds({ item: { sku, held } }: { item: Item }): VNode {
  const query = { ...PAGE, sku, status: "held" as const, after: param("holds") || undefined };
  const load = useLoad([query], (signal) => shop.value.holdPage({ ...query, signal }), REFRESH_MS);
  return (
    <Card title="Live holds">
      <Loaded load={load}>
        {({ holds, next }) => (
          <>
            {holds.length > 0 ? <HoldTable holds={holds} /> : <Empty>No live hold names this item.</Empty>}
            {next === null && !query.after && held > unitsOf(sku, holds) && (
              <p class="muted">Holds of items that use it are not listed here. They count as held too.</p>
            )}
            <Pager label="holds" name="holds" next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function unitsOf(sku: string, holds: Hold[]): number {
  return holds.flatMap(({ lines }) => lines).reduce((sum, line) => sum + (line.sku === sku ? line.quantity : 0), 0);
}

export function ItemLedger({ item: { sku, unlimited } }: { item: Item }): VNode {
  const query = { ...PAGE, after: Number(param("ledger")) || undefined };
  const load = useLoad([sku, query], (signal) => shop.value.ledgerPage(sku, { ...query, signal }), REFRESH_MS);
  return (
    <Card title="Ledger">
      <Loaded load={load}>
        {({ entries, next }) => (
          <>
            {entries.length === 0 && <Empty>The ledger has no entries here.</Empty>}
            {entries.length > 0 && (
              <Table
                label="Ledger"
                rows={entries}
                columns={[
                  { title: "What happened", cell: (entry) => <EntryEvent entry={entry} /> },
                  { title: "Buyer", cell: ({ buyer }) => buyer },
                  { title: "Change", kind: "figure", cell: ({ delta }) => signed(delta) },
                  { title: "Left", kind: "figure", cell: ({ balance }) => figure(unlimited ? null : balance) },
                  { title: `Time (${ZONE})`, kind: "time", cell: ({ at }) => time(at) },
                ]}
              />
            )}
            <Pager label="the ledger" name="ledger" next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
