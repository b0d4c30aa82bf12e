import type { VNode } from "preact";
import type { Hold, Line, Order } from "../../../client/index.js";
import { figure, time, ZONE } from "../format.js";
import { Link } from "../ui/link.js";
import { Badge } from "../ui/screen.js";
import { type Column, Table } from "../ui/table.js";
import { HOLD_STATUS, orderStatus } from "./status.js";

const MAX_LINES_SHOWN = 3;

const PARTIES: Column<Order | Hold>[] = [
  { title: "Buyer", cell: ({ buyer }) => buyer },
  { title: "Reference", cell: ({ reference }) => reference },
];

export function OrderTable({ orders }: { orders: Order[] }): VNode {
  return (
    <Table<Order>
      label="Orders"
      rows={orders}
      columns={[
        {
          title: "Order",
          cell: ({ orderId, lines }) => <Link to={{ page: "order", id: orderId }}>{inShort(lines)}</Link>,
        },
        { title: "State", cell: (order) => <Badge {...orderStatus(order)} /> },
        ...PARTIES,
        { title: `Placed (${ZONE})`, kind: "time", cell: ({ createdAt }) => time(createdAt) },
      ]}
    />
  );
}

export function HoldTable({ holds }: { holds: Hold[] }): VNode {
  return (
    <Table<Hold>
      label="Holds"
      rows={holds}
      columns={[
        { title: "Hold", cell: ({ holdId, lines }) => <Link to={{ page: "hold", id: holdId }}>{inShort(lines)}</Link> },
        { title: "State", cell: ({ status }) => <Badge {...HOLD_STATUS[status]} /> },
        ...PARTIES,
        { title: `Until (${ZONE})`, kind: "time", cell: ({ expiresAt }) => time(expiresAt) },
      ]}
    />
  );
}

function inShort(lines: readonly Line[]): string {
  const shown = lines.slice(0, MAX_LINES_SHOWN).map(({ sku, quantity }) => `${figure(quantity)} × ${sku}`);
  return shown.join(", ") + (lines.length > shown.length ? ` and ${lines.length - shown.length} more` : "");
}
