import type { ComponentChildren, VNode } from "preact";
import type { Hold, Line, Order } from "../../../client/index.js";
import type { History } from "../../answers.js";
import { endpoints } from "../api.js";
import { count, figure, itemLabel, signed, time, ZONE } from "../format.js";
import { readItems } from "../items/sale-state.js";
import { ItemLink, Link } from "../ui/link.js";
import { Card } from "../ui/screen.js";
import { Loaded } from "../ui/states.js";
import { type Column, Table } from "../ui/table.js";
import { useLoad } from "../ui/use-load.js";
import { EntryEvent } from "./entry-event.js";

// What the screens of an order and of a hold share.

const MAX_LINES_IN_WORDS = 5;

export type Named<L extends Line> = L & { name: string | null; archived: boolean };

export async function withNames<L extends Line>(lines: readonly L[], signal: AbortSignal): Promise<Named<L>[]> {
  const skus = lines.map(({ sku }) => sku);
  const catalogue = await readItems(skus, signal);
  return lines.map((line) => {
    const { name = null, archived = false } = catalogue.get(line.sku) ?? {};
    return { ...line, name, archived };
  });
}

/** An order may have 100 lines, and a sentence with all of them would fill the screen. */
export function linesInWords(lines: readonly Named<Line>[]): string {
  const [named, rest] = [lines.slice(0, MAX_LINES_IN_WORDS), lines.slice(MAX_LINES_IN_WORDS)];
  const words = named.map((line) => `${figure(line.quantity)} of ${itemLabel(line)}`).join(", ");
  if (rest.length === 0) return words;
  const units = rest.reduce((sum, { quantity }) => sum + quantity, 0);
  return `${words} and ${count(units, "unit")} of ${count(rest.length, "more item")}`;
}

/** Each leads to the other orders or holds that have it. */
export function partyFacts(
  page: "orders" | "holds",
  { buyer, reference }: Order | Hold,
): Record<string, ComponentChildren> {
  return {
    Buyer: buyer ? <Link to={{ page, by: "buyer", for: buyer }}>{buyer}</Link> : "Not given",
    Reference: reference ? <Link to={{ page, by: "reference", for: reference }}>{reference}</Link> : "Not given",
  };
}

/** Each line's item, and then the given figures. */
export function LinesCard<L extends Line>(props: { lines: Named<L>[]; figures: Column<Named<L>>[] }): VNode {
  const item: Column<Named<L>> = { title: "Item", cell: (line) => <ItemLink {...line} /> };
  return (
    <Card title="Lines">
      <Table label="Lines" rows={props.lines} columns={[item, ...props.figures]} />
    </Card>
  );
}

export function HistoryCard({ of }: { of: { orderId: string } | { holdId: string } }): VNode {
  const load = useLoad([of], (signal) => endpoints.value.get<History>("/dashboard/history", { ...of, signal }));
  return (
    <Card title="History">
      <Loaded load={load}>
        {({ entries, isCut }) => (
          <>
            <Table
              label="History"
              rows={entries}
              columns={[
                { title: "What happened", cell: (entry) => <EntryEvent entry={entry} isPlain /> },
                { title: "Item", cell: ({ sku }) => <ItemLink sku={sku} /> },
                {
                  title: "Its stock",
                  kind: "figure",
                  cell: ({ delta }) => (delta === 0 ? "no change" : signed(delta)),
                },
                { title: `Time (${ZONE})`, kind: "time", cell: ({ at }) => time(at) },
              ]}
            />
            {isCut && <p class="muted">Some steps may be missing here. The items’ ledgers have them all.</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}
