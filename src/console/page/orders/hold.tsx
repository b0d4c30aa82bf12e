import type { VNode } from "preact";
import type { Hold, Line } from "../../../client/index.js";
import { param } from "../address.js";
import { shop } from "../api.js";
import { figure, timeWithZone } from "../format.js";
import { may } from "../session.js";
import { ActionDialog } from "../ui/action-dialog.js";
import { DialogButton } from "../ui/dialog.js";
import { Link } from "../ui/link.js";
import { Badge, Card, Facts, Screen } from "../ui/screen.js";
import { Loaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { writeOnce } from "../write.js";
import { HistoryCard, LinesCard, linesInWords, type Named, partyFacts, withNames } from "./parts.js";
import { HOLD_STATUS } from "./status.js";

/** A hold ends by itself. */
const REFRESH_MS = 5000;

interface Found {
  hold: Hold;
  lines: Named<Line>[];
}

export function HoldScreen(): VNode {
  const id = param("id");
  async function read(signal: AbortSignal): Promise<Found> {
    const hold = await shop.value.getHold(id, { signal });
    return { hold, lines: await withNames(hold.lines, signal) };
  }
  const load = useLoad([id], read, REFRESH_MS);
  const found = load.value;
  return (
    <Screen
      key={id}
      title="Hold"
      beside={found && <Badge {...HOLD_STATUS[found.hold.status]} />}
      subtitle={id}
      actions={
        found &&
        may.value.sell && (
          <DialogButton label="Cancel hold" class="danger" isHidden={found.hold.status !== "held"}>
            {(close) => <CancelHold {...found} onClose={close} />}
          </DialogButton>
        )
      }
    >
      <Loaded load={load}>{(value) => <Details {...value} />}</Loaded>
    </Screen>
  );
}

function Details({ hold, lines }: Found): VNode {
  const { holdId, orderId, status, createdAt, expiresAt } = hold;
  const facts = {
    ...partyFacts("holds", hold),
    Placed: timeWithZone(createdAt),
    Expires: status === "held" && timeWithZone(expiresAt),
    Expired: status === "expired" && timeWithZone(expiresAt),
    "Its order": orderId && <Link to={{ page: "order", id: orderId }}>{orderId}</Link>,
  };
  return (
    <>
      <div class="pair">
        <LinesCard
          lines={lines}
          figures={[{ title: "Units", kind: "figure", cell: ({ quantity }) => figure(quantity) }]}
        />
        <Card title="Details">
          <Facts facts={facts} />
        </Card>
      </div>
      <HistoryCard key={status} of={{ holdId }} />
    </>
  );
}

function CancelHold({ hold: { holdId }, lines, onClose }: Found & { onClose(): void }): VNode {
  async function perform(): Promise<string> {
    await writeOnce(["cancel", holdId], (options) => shop.value.cancelHold(holdId, options));
    return `The hold of ${linesInWords(lines)} is cancelled.`;
  }
  const effect = `This puts ${linesInWords(lines)} back on sale. The buyer can no longer pay for this hold.`;
  const plan = () => ({ effect, perform });
  return <ActionDialog title="Cancel the hold" confirm="Cancel the hold" isDangerous plan={plan} onClose={onClose} />;
}
