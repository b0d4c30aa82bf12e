import type { ShownItem, Verdict } from "../live/state.js";
import { call, hasToken } from "./api.js";
import { byId, figure, show, type Tone } from "./dom.js";
import type { Totals } from "./history.js";

const LISTED_ENTRIES = 5;
const VERDICTS: Record<Verdict["outcome"], [string, Tone]> = {
  sound: ["Sound", "good"],
  fault: ["Fault", "bad"],
  unchecked: ["Not run", "warn"],
};

export function showStock(item: ShownItem | undefined, isReadable: boolean): void {
  if (item?.unlimited) show(byId("remaining"), "Unlimited");
  else show(byId("remaining"), figure(item?.remaining), item?.remaining === 0 ? "warn" : "");
  const missing = isReadable ? "there is no such item" : "MySQL is away";
  show(byId("sold"), item ? `${figure(item.sold)} sold, ${figure(item.held)} held` : missing);
}

export function showRates(second: Totals | undefined): void {
  show(byId("orders"), figure(second?.orders));
  show(byId("refusals"), figure(second?.refusals));
  show(byId("failures"), `and ${figure(second?.failures ?? 0)} failures`, second?.failures ? "bad" : "");
  show(byId("p99"), figure(second?.p99, " ms"));
  show(byId("p50"), `median ${figure(second?.p50, " ms")}`);
}

export function showVerdict(verdict: Verdict | undefined, now: number): void {
  if (!verdict) return;
  show(byId("verdict"), ...VERDICTS[verdict.outcome]);
  show(byId("verdict-detail"), `${verdict.detail}, ${Math.max(0, Math.round((now - verdict.at) / 1000))} s ago`);
}

/** Replaces the list only when it has changed: that would close it under the user's hand. */
export function offerItems(items: ShownItem[], chosen: string): void {
  const select = byId<HTMLSelectElement>("sku");
  const skus = items.map(({ sku }) => sku);
  if (skus.join("\n") === [...select.options].map(({ value }) => value).join("\n")) return;
  select.replaceChildren(...skus.map((sku) => new Option(sku, sku)));
  select.value = chosen;
}

let listed = "";

/** Buyers are for the admin's eyes, so they come from the ledger's own route. */
export async function showLedger(item: ShownItem | undefined): Promise<void> {
  byId("ledger").hidden = !item || !hasToken();
  if (!item || !hasToken() || listed === `${item.version} ${item.sku}`) return;
  const page = { after: String(Math.max(0, item.version - LISTED_ENTRIES)), limit: String(LISTED_ENTRIES) };
  const path = `items/${encodeURIComponent(item.sku)}/ledger`;
  const { entries } = await call<{ entries: Record<string, string | number | null>[] }>("GET", path, page, 1000);
  listed = `${item.version} ${item.sku}`;

  const body = byId<HTMLTableSectionElement>("entries");
  body.replaceChildren();
  for (const entry of entries) {
    const row = body.insertRow(0);
    for (const field of ["seq", "type", "delta", "balance", "node", "buyer"])
      show(row.insertCell(), `${entry[field] ?? ""}`);
  }
}
