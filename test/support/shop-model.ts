import fc from "fast-check";

/** The contract, as plainly as it can be written. Nothing is stored that can be counted, and it shares no code. */
export class ShopModel {
  stock = 0; // everything that is here, held or not
  rules = {};
  holds = [];
  orders = [];
  answers = new Map();

  constructor(stock) {
    this.stock = stock;
  }

  statusOf = (hold) => hold.ended ?? (this.now < hold.until ? "held" : "expired");
  live = () => this.holds.filter((hold) => this.statusOf(hold) === "held");
  remaining = () => this.stock - sum(this.live());
  item = () => ({ remaining: this.remaining(), held: sum(this.live()), sold: sum(this.orders) });
  shown = (order) => ({ quantity: order.bought, cancelledQuantity: order.bought - order.quantity });

  /** Gives a refusal's code, or the fields that the answer must have. */
  apply(step, key, now) {
    this.now = now;
    const earlier = this.answers.get(key);
    if (earlier) return earlier.step === JSON.stringify(step) ? earlier.answer : "idempotency_key_reused";
    const answer = this[step.type](step);
    if (typeof answer !== "string") this.answers.set(key, { step: JSON.stringify(step), answer });
    return answer;
  }

  refusal({ quantity, buyer }) {
    const { limitPerBuyer, opensAt, closesAt } = this.rules;
    const has = sum([...this.live(), ...this.orders].filter((each) => each.buyer === buyer));
    if (opensAt && this.now < Date.parse(opensAt)) return "not_open";
    if (closesAt && this.now >= Date.parse(closesAt)) return "closed";
    if (limitPerBuyer && !buyer) return "buyer_required";
    if (limitPerBuyer && has + quantity > limitPerBuyer) return "limit_reached";
    if (quantity > this.remaining()) return "sold_out";
  }

  order({ quantity, buyer }) {
    this.stock -= quantity;
    this.orders.push({ bought: quantity, quantity, buyer });
    return { ...this.shown(this.orders.at(-1)), status: "confirmed", remaining: this.remaining() };
  }

  sell(step) {
    return this.refusal(step) ?? this.order(step);
  }

  hold(step) {
    const refusal = this.refusal(step);
    if (refusal) return refusal;
    this.holds.push({ quantity: step.quantity, buyer: step.buyer, until: this.now + step.ttlSeconds * 1000 });
    return { status: "held", expiresAt: new Date(this.holds.at(-1).until).toISOString() };
  }

  confirm({ nthHold, reacquire }) {
    const hold = this.holds[nthHold];
    const status = this.statusOf(hold);
    if (status === "confirmed") return this.shown(hold.order);
    if (status === "cancelled" || (status === "expired" && !reacquire)) return `hold_${status}`;
    const refusal = status === "expired" && this.refusal(hold);
    if (refusal) return refusal;
    hold.ended = "confirmed";
    const answer = this.order(hold);
    hold.order = this.orders.at(-1);
    return answer;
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
    if (restock) this.stock += units;
    return { ...this.shown(order), status: order.quantity === 0 ? "cancelled" : "confirmed" };
  }

  restock({ quantity }) {
    if (this.remaining() + quantity < 0) return "sold_out";
    this.stock += quantity;
    return this.item();
  }

  set({ remaining, expectedRemaining = this.remaining() }) {
    if (expectedRemaining !== this.remaining()) return "stock_changed";
    this.stock = remaining + sum(this.live());
    return this.item();
  }

  setRules({ rules }) {
    this.rules = rules;
    return { ...this.item(), rules };
  }
}

const sum = (list) => list.reduce((total, { quantity }) => total + quantity, 0);

/** Random steps. `nthHold` and `nthOrder` count in the order of their making; times lie within a minute of `start`. */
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
