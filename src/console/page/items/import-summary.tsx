import type { VNode } from "preact";
import type { Excerpt, ImportChange, ImportSummary, RowMessage } from "../../answers.js";
import { count, figure, signed } from "../format.js";
import { Badge, Tile } from "../ui/screen.js";
import { type Column, Table } from "../ui/table.js";

const ALSO: Record<ImportChange["also"][number], string> = {
  archived: "back from the archive",
  name: "new name",
  rules: "new rules",
  uses: "uses other items",
};

const MESSAGE_COLUMNS: Column<RowMessage>[] = [
  { title: "Row", kind: "time", cell: ({ row }) => `Row ${row}` },
  { title: "What was found", cell: ({ message }) => message },
];

/** The figures of a preview or a run, and what the reader has to say about the file. */
export function Tally({ summary }: { summary: ImportSummary }): VNode {
  const { created, changed, leftAlone, alreadyDone, refused, notes, warnings } = summary;
  const skipped = Object.entries(summary.skipped);
  const remarks = [...notes, ...skipped.map(([why, rows]) => `${count(rows, "row")} skipped: ${why}.`)];
  return (
    <>
      <dl class="tiles import-tally">
        <Tile label="New" value={figure(created)} />
        <Tile label="Changed" value={figure(changed)} />
        <Tile label="Unchanged" value={figure(leftAlone)} />
        <Tile label="Skipped rows" value={figure(skipped.reduce((sum, [, rows]) => sum + rows, 0))} />
        {alreadyDone > 0 && <Tile label="Written earlier" value={figure(alreadyDone)} />}
        {refused.total > 0 && <Tile label="Refused" value={figure(refused.total)} tone="bad" />}
      </dl>
      {remarks.length > 0 && (
        <ul class="import-remarks">
          {remarks.map((remark) => (
            <li key={remark}>{remark}</li>
          ))}
        </ul>
      )}
      <RowMessages title="Refused rows" messages={refused} />
      <RowMessages title="Warnings" messages={warnings} />
    </>
  );
}

export function RowMessages({ title, messages }: { title: string; messages: Excerpt<RowMessage> }): VNode | null {
  if (messages.total === 0) return null;
  return (
    <div class="import-messages">
      <Heading title={title} shown={messages.first.length} total={messages.total} />
      <Table label={title} columns={MESSAGE_COLUMNS} rows={messages.first} />
    </div>
  );
}

export function Changes({ summary, counted }: { summary: ImportSummary; counted: string }): VNode | null {
  const { changes, created, changed } = summary;
  if (changes.length === 0) return null;
  const columns: Column<ImportChange>[] = [
    { title: "Item", cell: (change) => <ChangedItem change={change} /> },
    { title: `${counted} now`, kind: "figure", cell: ({ before }) => units(before) },
    { title: "Afterwards", kind: "figure", cell: ({ after }) => units(after) },
    { title: "Difference", kind: "figure", cell: difference },
  ];
  return (
    <div>
      <Heading title="Changes" shown={changes.length} total={created + changed} />
      <Table label="Changes" columns={columns} rows={changes} />
    </div>
  );
}

function Heading({ title, shown, total }: { title: string; shown: number; total: number }): VNode {
  return <h3>{shown < total ? `${title}: the first ${figure(shown)} of ${figure(total)}` : title}</h3>;
}

function ChangedItem({ change: { sku, name, before, also } }: { change: ImportChange }): VNode {
  const news = before === null ? ["new"] : also.map((what) => ALSO[what]);
  return (
    <span class="item-link">
      <bdi>{name ?? sku}</bdi>{" "}
      {news.length > 0 && (
        <span class="import-news">
          {news.map((text) => (
            <Badge key={text} text={text} tone={before === null ? "good" : "warn"} />
          ))}
        </span>
      )}
      {name && <small>{sku}</small>}
    </span>
  );
}

function units(value: ImportChange["before"]): string {
  return value === "unlimited" ? "Unlimited" : figure(value);
}

function difference({ before, after }: ImportChange): string {
  return before === "unlimited" || after === "unlimited" ? "–" : signed(after - (before ?? 0));
}
