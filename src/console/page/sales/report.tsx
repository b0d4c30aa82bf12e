import type { VNode } from "preact";
import type { ReportRow } from "../../../client/index.js";
import { param } from "../address.js";
import { shop } from "../api.js";
import { count, figure } from "../format.js";
import { type Catalogue, readItems } from "../items/sale-state.js";
import { DownloadButton } from "../ui/download-button.js";
import { ItemLink } from "../ui/link.js";
import { Pager } from "../ui/pager.js";
import { Card, Tile } from "../ui/screen.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { useLoad } from "../ui/use-load.js";
import { chosenPeriod, type Period, PeriodForm } from "./period.js";

/** The browser sorts and adds up this many rows. The CSV file has all. */
const MAX_ROWS = 250_000;
const PAGE_SIZE = 25;
const CHARTED_ROWS = 10;

export function ReportCard(): VNode {
  const period = chosenPeriod();
  const load = useLoad([period], (signal) => readReport(period, signal));
  const csv = <DownloadButton label="Download CSV" path="dashboard/report.csv" fields={period} fileName="sales.csv" />;
  return (
    <Card title="Report" actions={csv}>
      <PeriodForm period={period} />
      <Loaded load={load}>
        {(rows) =>
          rows.length > 0 ? <Report rows={rows} /> : <Empty>Nothing was sold or refunded in this period.</Empty>
        }
      </Loaded>
    </Card>
  );
}

/** The best sellers come first. */
async function readReport(period: Period, signal: AbortSignal): Promise<ReportRow[]> {
  const rows: ReportRow[] = [];
  for await (const row of shop.value.report({ ...period, signal })) if (rows.push(row) === MAX_ROWS) break;
  return rows.sort((a, b) => b.sold - a.sold || b.used - a.used);
}

function Report({ rows }: { rows: ReportRow[] }): VNode {
  const start = Math.min(Math.max(0, Number.parseInt(param("after"), 10) || 0), rows.length - 1);
  const [charted, listed] = [rows.slice(0, CHARTED_ROWS), rows.slice(start, start + PAGE_SIZE)];
  const skus = [...charted, ...listed].map(({ sku }) => sku);
  // Without the names, the SKUs still say enough.
  const catalogue = useLoad(skus, (signal) => readItems([...new Set(skus)], signal)).value;
  const total = (field: "sold" | "refunded" | "net") => figure(rows.reduce((sum, row) => sum + row[field], 0));
  return (
    <>
      {rows.length === MAX_ROWS && (
        <p class="problem">This shows only {count(MAX_ROWS, "item")}. The CSV file has all.</p>
      )}
      <dl class="tiles">
        <Tile label="Units sold" value={total("sold")} />
        <Tile label="Refunded" value={total("refunded")} />
        <Tile label="Net" value={total("net")} />
        <Tile label="Items" value={figure(rows.length)} />
      </dl>
      <BestSellers rows={charted.filter(({ sold }) => sold > 0)} catalogue={catalogue} />
      <Table
        label="Report"
        rows={listed}
        columns={[
          { title: "Item", cell: ({ sku }) => <ItemLink sku={sku} name={catalogue?.get(sku)?.name} /> },
          { title: "Sold", kind: "figure", cell: ({ sold }) => figure(sold) },
          { title: "Refunded", kind: "figure", cell: ({ refunded }) => figure(refunded) },
          { title: "Net", kind: "figure", cell: ({ net }) => figure(net) },
          { title: "Used by others", kind: "figure", cell: ({ used }) => figure(used) },
        ]}
      />
      <Pager label="the report" next={start + PAGE_SIZE < rows.length ? start + PAGE_SIZE : null} />
    </>
  );
}

function BestSellers({ rows, catalogue }: { rows: ReportRow[]; catalogue: Catalogue | undefined }): VNode | null {
  const most = rows[0]?.sold;
  if (!most) return null;
  return (
    <figure class="best-sellers">
      <figcaption>Best sellers, in units sold</figcaption>
      {rows.map(({ sku, sold }) => (
        <div key={sku}>
          <bdi>{catalogue?.get(sku)?.name ?? sku}</bdi>
          <span class="bar" style={{ "--share": sold / most }}>
            {figure(sold)}
          </span>
        </div>
      ))}
    </figure>
  );
}
