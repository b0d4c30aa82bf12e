import type { ComponentType, VNode } from "preact";
import { type Item, StocklockError } from "../../../client/index.js";
import { param } from "../address.js";
import { shop } from "../api.js";
import { count, figure, time, ZONE } from "../format.js";
import { may } from "../session.js";
import { tokensFor } from "../sign-in.js";
import { DialogButton } from "../ui/dialog.js";
import { Link } from "../ui/link.js";
import { Badge, Card, Facts, Screen, Tile } from "../ui/screen.js";
import { Empty, Loaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { EditUses } from "./edit-uses.js";
import { ItemLedger, LiveHolds } from "./item-activity.js";
import { ItemSalesCard } from "./item-sales.js";
import { ItemUses } from "./item-uses.js";
import { type Catalogue, saleState, withUsedItems } from "./sale-state.js";
import { Archive, BringBack, CloseSale, EditRules, Rename } from "./setting-dialogs.js";
import { type ItemDialogProps, Restock, SetCount } from "./stock-dialogs.js";

const REFRESH_MS = 3000;

export function ItemScreen(): VNode {
  const sku = param("sku");
  const load = useLoad([sku], (signal) => readItem(sku, signal), REFRESH_MS);
  const { item, catalogue } = load.value ?? {};
  return (
    <Screen
      key={sku}
      title={item?.name ?? (sku || "Item")}
      beside={item && catalogue && <Badge {...saleState(item, catalogue)} />}
      subtitle={item?.name && `SKU ${sku}`}
      actions={item && <Actions item={item} />}
    >
      <Loaded load={load}>{(found) => (found ? <Details {...found} /> : <NoSuchItem sku={sku} />)}</Loaded>
    </Screen>
  );
}

async function readItem(sku: string, signal: AbortSignal): Promise<{ item: Item; catalogue: Catalogue } | null> {
  try {
    const item = await shop.value.getItem(sku, { signal });
    return { item, catalogue: await withUsedItems([item], signal) };
  } catch (error) {
    if (error instanceof StocklockError && ["unknown_item", "invalid_request"].includes(error.code)) return null;
    throw error;
  }
}

function NoSuchItem({ sku }: { sku: string }): VNode {
  return (
    <Empty>
      There is no item “{sku}”. <Link to={{ page: "items", search: sku }}>Search the items</Link>
    </Empty>
  );
}

/** A button that changes the item. An archived item must be brought back first, since any edit would do that. */
function Change(props: {
  item: Item;
  label: string;
  class?: string;
  dialog: ComponentType<ItemDialogProps>;
}): VNode | null {
  const { item, dialog: Dialog, ...button } = props;
  if (!may.value.manage || item.archived !== (Dialog === BringBack)) return null;
  return <DialogButton {...button}>{(close) => <Dialog item={item} onClose={close} />}</DialogButton>;
}

function Actions({ item }: { item: Item }): VNode {
  const isClosed = saleState(item, new Map()).text === "Closed";
  return (
    <>
      {!item.unlimited && <Change item={item} label="Restock" class="primary" dialog={Restock} />}
      {!item.unlimited && <Change item={item} label="Set count" dialog={SetCount} />}
      <Change item={item} label="Rename" dialog={Rename} />
      {!isClosed && <Change item={item} label="Close sale now" class="danger" dialog={CloseSale} />}
      <Change item={item} label="Archive" class="danger" dialog={Archive} />
      <Change item={item} label="Bring back" class="primary" dialog={BringBack} />
    </>
  );
}

function Details({ item, catalogue }: { item: Item; catalogue: Catalogue }): VNode {
  const { searchAll, readBooks } = may.value;
  const state = saleState(item, catalogue).text;
  return (
    <>
      <Figures item={item} isOpen={state === "Open"} />
      <div class="pair">
        <Card title="Rules" actions={<Change item={item} label="Edit rules" class="small" dialog={EditRules} />}>
          <RuleFacts item={item} />
          {state !== saleState(item, new Map()).text && (
            <p class="muted">It is {state.toLowerCase()}, because an item that it uses is.</p>
          )}
        </Card>
        <Card title="Other items" actions={<Change item={item} label="Edit uses" class="small" dialog={EditUses} />}>
          <ItemUses item={item} catalogue={catalogue} />
        </Card>
      </div>
      {readBooks && <ItemSalesCard sku={item.sku} />}
      {searchAll && <LiveHolds item={item} />}
      {readBooks ? <ItemLedger item={item} /> : <Empty>Its sales and its ledger need {tokensFor("readBooks")}.</Empty>}
    </>
  );
}

function Figures({ item, isOpen }: { item: Item; isOpen: boolean }): VNode {
  const { sku, available, remaining, held, sold } = item;
  const whether = isOpen ? "can be bought now" : "cannot be bought now";
  return (
    <dl class="tiles">
      <Tile label="Available" value={available === null ? "Unlimited" : figure(available)}>
        {available === remaining ? whether : "limited by an item that it uses"}
      </Tile>
      <Tile label="In stock" value={remaining === null ? "Unlimited" : figure(remaining)}>
        {may.value.watch && <Link to={{ sku }}>Watch it live</Link>}
      </Tile>
      <Tile label="Held" value={figure(held)}>
        while buyers pay
      </Tile>
      <Tile label="Sold" value={figure(sold)}>
        {may.value.searchAll && <Link to={{ page: "orders", by: "sku", for: sku }}>See its orders</Link>}
      </Tile>
    </dl>
  );
}

function RuleFacts({ item: { rules } }: { item: Item }): VNode {
  return (
    <Facts
      facts={{
        "Limit per buyer": rules.limitPerBuyer ? count(rules.limitPerBuyer, "unit") : "None",
        Opens: rules.opensAt ? time(rules.opensAt) : "No opening time",
        Closes: rules.closesAt ? time(rules.closesAt) : "No closing time",
        "Time zone": ZONE,
      }}
    />
  );
}
