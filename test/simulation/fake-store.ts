import { makesOrder, orderOf, withCancelled } from "../../src/stock/model.js";
import { claimKey } from "../../src/stock/store.js";

/** MySQL's tables and the commit procedure, in memory. Each call takes effect at one instant. */
export class FakeStore {
  items = new Map();
  holds = new Map();
  orders = new Map();
  receipts = new Map();
  /** Every write that was committed, in order, and when. */
  commits = [];
  lockedUntil = new Map();

  constructor(clock, rows) {
    this.clock = clock;
    for (const row of rows) this.items.set(row.sku, row);
  }

  /** Gives only what was asked for, so that a round which forgets to ask goes wrong here too. */
  read({ skus, keys, holdIds, orderIds, claims, setsLimit, isRound }) {
    const due = isRound ? this.dueHolds().filter(({ sku }) => skus.includes(sku)) : [];
    const ordersOfHolds = isRound ? holdIds.map((id) => this.holds.get(id)?.orderId) : [];
    const limited = claims.filter(({ sku }) => setsLimit || this.items.get(sku)?.rules.limitPerBuyer);
    return {
      now: new Date(this.clock.now).toISOString(),
      items: only(this.items, skus),
      receipts: only(this.receipts, keys),
      holds: only(this.holds, [...due.map(({ holdId }) => holdId), ...holdIds]),
      orders: only(this.orders, [...orderIds, ...ordersOfHolds]),
      claims: new Map(limited.map((claimant) => [claimKey(claimant), this.claimOf(claimant)])),
      aheadOfLedger: new Set(),
      moreDue: { ofItems: new Set(), ofClaimants: false },
    };
  }

  commit(write) {
    const isLocked = ({ after }) => this.lockedUntil.get(after.sku) > this.clock.now;
    const inTheWay = write.items.filter((item) => isLocked(item) || this.hasChanged(item));
    const reason = inTheWay.some(isLocked) ? "busy" : "stale";
    if (inTheWay.length > 0) return { reason, skus: inTheWay.map(({ after }) => after.sku) };
    if (write.entries.some(({ key }) => this.receipts.has(key))) {
      return { reason, skus: write.items.map(({ after }) => after.sku) };
    }

    const { items, holds, entries } = structuredClone(write);
    for (const { after } of items) this.items.set(after.sku, after);
    for (const hold of holds) this.holds.set(hold.holdId, hold);
    for (const entry of entries) this.append(entry);
    this.commits.push({ write, entries, at: this.clock.now });
    return "committed";
  }

  /** The version check. */
  hasChanged({ before, after }) {
    return this.items.get(after.sku)?.version !== before?.version;
  }

  entries(sku, { after, limit }) {
    const ledger = this.commits.flatMap(({ entries }) => entries);
    return ledger.filter((entry) => entry.sku === sku && entry.seq > after).slice(0, limit);
  }

  dueSkus(limit) {
    return [...new Set(this.dueHolds().map(({ sku }) => sku))].slice(0, limit);
  }

  append(entry) {
    if (entry.key !== null) this.receipts.set(entry.key, entry);
    if (makesOrder(entry)) this.orders.set(entry.orderId, orderOf(entry));
    if (entry.type !== "refund") return;
    const order = this.orders.get(entry.orderId);
    this.orders.set(entry.orderId, withCancelled(order, order.cancelledQuantity + entry.quantity));
  }

  liveHolds() {
    return [...this.holds.values()].filter(({ status }) => status === "held");
  }

  dueHolds() {
    return this.liveHolds().filter(({ expiresAt }) => Date.parse(expiresAt) <= this.clock.now);
  }

  claimOf({ sku, buyer }) {
    return [...this.liveHolds(), ...this.orders.values()]
      .filter((each) => each.sku === sku && each.buyer === buyer)
      .reduce((units, { quantity, cancelledQuantity = 0 }) => units + quantity - cancelledQuantity, 0);
  }
}

function only(table, ids) {
  return new Map(ids.filter((id) => table.has(id)).map((id) => [id, { ...table.get(id) }]));
}
