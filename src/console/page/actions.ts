import { call, Refused } from "./api.js";
import { announce, figure } from "./dom.js";

const RESTOCK = 10_000;
/** A browser opens six connections to a host, and the page needs some for itself. */
const RUSH = { buyers: 4, requests: 2000, ms: 20_000 };

/** `isLab` tells whether `stocklock up` is there to run a rush and to break things. */
export function wireButtons(sku: () => string, isLab: () => boolean): void {
  const lab = async (fields: Record<string, string>) =>
    (await call<{ news: string }>("POST", "dashboard/lab", { sku: sku(), ...fields })).news;
  const actions: Record<string, () => Promise<string>> = {
    async buy() {
      const { node, remaining } = await buy(sku());
      return `${node} sold you one${remaining === null ? "" : `, and ${figure(remaining)} are left`}.`;
    },
    async restock() {
      await call("POST", `items/${encodeURIComponent(sku())}/restock`, { quantity: String(RESTOCK) });
      return `${figure(RESTOCK)} were added.`;
    },
    rush: () => (isLab() ? lab({ action: "rush" }) : rushFromHere(sku())),
    "stop-redis": () => lab({ action: "stop-redis" }),
    audit: async () => `Audit: ${(await call<{ outcome: string }>("POST", "dashboard/audit")).outcome}.`,
  };

  document.addEventListener("click", async ({ target }) => {
    if (!(target instanceof HTMLButtonElement) || target.ariaBusy) return;
    const node = target.closest<HTMLElement>(".lane")?.dataset.node;
    const action = node ? () => lab({ action: target.value, node }) : actions[target.id];
    if (!action) return;
    target.ariaBusy = "true";
    await action().then(
      (news) => announce(news),
      (error) => announce(error instanceof Refused ? error.message : "No answer came.", "bad"),
    );
    target.ariaBusy = null;
  });
}

function buy(sku: string): Promise<{ node: string; remaining: number | null }> {
  return call("POST", "stock/decrement", { sku, buyer: "dashboard" });
}

async function rushFromHere(sku: string): Promise<string> {
  const limit = `up to ${figure(RUSH.requests)} real orders`;
  if (!confirm(`This places ${limit} for ${sku}. Go on?`)) return "";
  announce(`This browser is placing ${limit}.`);
  const deadline = performance.now() + RUSH.ms;
  let sent = 0;
  const buyer = async (): Promise<void> => {
    while (sent++ < RUSH.requests && performance.now() < deadline) await buy(sku).catch(() => {});
  };
  await Promise.all(Array.from({ length: RUSH.buyers }, buyer));
  return "The rush is over.";
}
