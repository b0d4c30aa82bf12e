import type { VNode } from "preact";
import type { Order, OrderLine } from "../../../client/index.js";
import { param } from "../address.js";
import { shop } from "../api.js";
import { figure, timeWithZone } from "../format.js";
import { may } from "../session.js";
import { DialogButton } from "../ui/dialog.js";
import { Link } from "../ui/link.js";
import { Badge, Card, Facts, Screen } from "../ui/screen.js";
import { Loaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { HistoryCard, LinesCard, type Named, partyFacts, withNames } from "./parts.js";
import { Refund } from "./refund.js";
import { orderStatus } from "./status.js";

export function OrderScreen(): VNode {
  const id = param("id");
  const load = useLoad([id], async (signal) => {
    const order = await shop.value.getOrder(id, { signal });
    return { order, lines: await withNames(order.lines, signal) };
  });
  const { order, lines = [] } = load.value ?? {};
  return (
    <Screen
      key={id}
      title="Order"
      beside={order && <Badge {...orderStatus(order)} />}
      subtitle={id}
      actions={
        order &&
        may.value.sell && (
          <DialogButton label="Refund" class="primary" isHidden={order.status === "cancelled"}>
            {(close) => <Refund orderId={id} lines={lines} onClose={close} />}
          </DialogButton>
        )
      }
    >
      <Loaded load={load}>{(found) => <Details {...found} />}</Loaded>
    </Screen>
  );
}

function Details({ order, lines }: { order: Order; lines: Named<OrderLine>[] }): VNode {
  const { orderId, holdId, createdAt } = order;
  const hold = holdId && <Link to={{ page: "hold", id: holdId }}>{holdId}</Link>;
  return (
    <>
      <div class="pair">
        <LinesCard
          lines={lines}
          figures={[
            { title: "Bought", kind: "figure", cell: ({ quantity }) => figure(quantity) },
            { title: "Refunded", kind: "figure", cell: ({ cancelledQuantity }) => figure(cancelledQuantity) },
          ]}
        />
        <Card title="Details">
          <Facts facts={{ ...partyFacts("orders", order), Placed: timeWithZone(createdAt), "From the hold": hold }} />
        </Card>
      </div>
      <HistoryCard of={{ orderId }} />
    </>
  );
}
