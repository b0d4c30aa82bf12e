import fc from "fast-check";

/** The contract, as plainly as it can be written. Nothing is stored that can be counted, and it shares no code. */
export class ShopModel {
  items = {}; // an item's `stock` is everything that is here, held or not
  holds = [];
  orders = [];
  answers = new Map();

  /** Takes each SKU's stock. */
  constructor(stocks) {
    for (const [sku, stock] of Object.entries(stocks)) this.items[sku] = { stock, rules: {} };
  }

  statusOf = (hold) => hold.ended ?? (this.now < hold.until ? "held" : "expired");
  live = (sku) => this.holds.filter((hold) => hold.sku === sku && this.statusOf(hold) === "held");
  ordered = (sku) => this.orders.filter((order) => order.sku === sku);
  remaining = (sku) => (this.items[sku]?.stock ?? 0) - sum(this.live(sku));
  item = (sku) => ({ remaining: this.remaining(sku), held: sum(this.live(sku)), sold: sum(this.ordered(sku)) });
  shown = (order) => ({ quantity: order.bought, cancelledQuantity: order.bought - order.quantity });

  /** Gives a refusal's code, or the fields that the answer must have. */
  apply(step, key, now) {
    this.now = now;
    if (step.nthHold < 0) return "unknown_hold";
    if (step.nthOrder < 0) return "unknown_order";
    const earlier = this.answers.get(key);
    if (earlier) return earlier.step === JSON.stringify(step) ? earlier.answer : "idempotency_key_reused";
    if (step.sku && !this.items[step.sku] && step.type !== "set") return "unknown_item";
    const answer = this[step.type](step);
    if (typeof answer !== "string") this.answers.set(key, { step: JSON.stringify(step), answer });
    return answer;
  }

  /** For trying a step without taking it. */
  copy() {
    const copy = new ShopModel({});
    for (const [sku, item] of Object.entries(this.items)) copy.items[sku] = { ...item };
    copy.holds = this.holds.map((hold) => ({ ...hold }));
    copy.orders = this.orders.map((order) => ({ ...order }));
    copy.answers = new Map(this.answers);
    return copy;
  }

  /** The start of a span, and the times in it at which an answer may change without any step. */
  turningPoints(from, until) {
    const windows = Object.values(this.items).flatMap(({ rules }) => [rules.opensAt, rules.closesAt].map(Date.parse));
    const times = [...windows, ...this.holds.map((hold) => hold.until)];
    return [from, ...times.filter((time) => from < time && time <= until)];
  }

  refusal({ sku, quantity, buyer }) {
    const { limitPerBuyer, opensAt, closesAt } = this.items[sku].rules;
    const has = sum([...this.live(sku), ...this.ordered(sku)].filter((each) => each.buyer === buyer));
    if (opensAt && this.now < Date.parse(opensAt)) return "not_open";
    if (closesAt && this.now >= Date.parse(closesAt)) return "closed";
    if (limitPerBuyer && !buyer) return "buyer_required";
    if (limitPerBuyer && has + quantity > limitPerBuyer) return "limit_reached";
    if (quantity > this.remaining(sku)) return "sold_out";
  }

  order({ sku, quantity, buyer }) {
    this.items[sku].stock -= quantity;
    this.orders.push({ sku, bought: quantity, quantity, buyer });
    return { ...this.shown(this.orders.at(-1)), status: "confirmed", remaining: this.remaining(sku) };
  }

  sell(step) {
    return this.refusal(step) ?? this.order(step);
  }

  hold(step) {
    const refusal = this.refusal(step);
    if (refusal) return refusal;
    const { sku, quantity, buyer, ttlSeconds } = step;
    this.holds.push({ sku, quantity, buyer, until: this.now + ttlSeconds * 1000 });
    return { status: "held", expiresAt: new Date(this.holds.at(-1).until).toISOString() };
  }

  confirm({ nthHold, reacquire }) {
    const hold = this.holds[nthHold];
    const status = this.statusOf(hold);
    if (status === "confirmed") return this.shown(this.orders[hold.nthOrder]);
    if (status === "cancelled" || (status === "expired" && !reacquire)) return `hold_${status}`;
    const refusal = status === "expired" && this.refusal(hold);
    if (refusal) return refusal;
    hold.ended = "confirmed";
    hold.nthOrder = this.orders.length;
    return this.order(hold);
  }

  extend({ nthHold, ttlSeconds }) {
    const hold = this.holds[nthHold];
    if (this.statusOf(hold) !== "held") return `hold_${this.statusOf(hold)}`;
    hold.until = this.now + ttlSeconds * 1000;
    return { status: "held", expiresAt: new Date(hold.until).toISOString() };
  }

  cancel({ nthHold }) {
    const hold = this.holds[nthHold];
    if (hold.ended === "confirmed") return "hold_confirmed";
    if (this.statusOf(hold) === "held") hold.ended = "cancelled";
    return { status: this.statusOf(hold) };
  }

  refund({ nthOrder, quantity, restock }) {
    const order = this.orders[nthOrder];
    const units = quantity ?? order.quantity;
    if (units > order.quantity) return "invalid_request";
    order.quantity -= units;
    if (restock) this.items[order.sku].stock += units;
    return { ...this.shown(order), status: order.quantity === 0 ? "cancelled" : "confirmed" };
  }

  restock({ sku, quantity }) {
    if (this.remaining(sku) + quantity < 0) return "sold_out";
    this.items[sku].stock += quantity;
    return this.item(sku);
  }

  set({ sku, remaining, expectedRemaining = this.remaining(sku) }) {
    if (expectedRemaining !== this.remaining(sku)) return "stock_changed";
    this.items[sku] = { rules: {}, ...this.items[sku], stock: remaining + sum(this.live(sku)) };
    return this.item(sku);
  }

  setRules({ sku, rules }) {
    this.items[sku].rules = rules;
    return { ...this.item(sku), rules };
  }
}

const sum = (list) => list.reduce((total, { quantity }) => total + quantity, 0);

/**
 * Random steps, to which the caller adds a `sku`. `nthHold` and `nthOrder` count in the order of their making, and
 * times lie within a minute of `start`.
 */
export function steps(start, maxTtlSeconds) {
  const of = (type, fields, weight = 1) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) });
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const quantity = fc.integer({ min: 1, max: 3 });
  const purchase = { quantity, buyer: fc.constantFrom("ann", "Ann", "bob", undefined) };
  const ttlSeconds = fc.integer({ min: 1, max: maxTtlSeconds });
  const at = (...seconds) =>
    fc.constantFrom(null, null, ...seconds.map((s) => new Date(start + s * 1000).toISOString()));
  const rules = fc.record({ limitPerBuyer: fc.constantFrom(null, 2, 5), opensAt: at(0, 4), closesAt: at(15, 60) });
  const nth = fc.nat(50);
  return fc.oneof(
    of("sell", purchase, 3),
    of("hold", { ...purchase, ttlSeconds }, 5),
    of("confirm", { nthHold: nth, reacquire: fc.boolean() }, 4),
    of("extend", { nthHold: nth, ttlSeconds }, 2),
    of("cancel", { nthHold: nth }, 2),
    of("refund", { nthOrder: nth, quantity: maybe(quantity), restock: fc.boolean() }, 3),
    of("restock", { quantity: fc.constantFrom(-2, 1, 6) }),
    of("set", { remaining: fc.nat(9), expectedRemaining: maybe(fc.nat(3)) }),
    of("setRules", { rules: rules.map((each) => ({ ...each })) }),
  );
}
