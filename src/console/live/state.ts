// What the nodes tell the page. Times are milliseconds since 1970, each on its own node's clock.

/** One lease on a watched item. */
export interface Turn {
  id: string;
  sku: string;
  from: number;
  /** Null while it is held. */
  to: number | null;
  orders: number;
  renewedAt: number[];
  lost: boolean;
}

/** One node's answers to purchases in one second. */
export interface Second {
  at: number;
  orders: number;
  refusals: number;
  failures: number;
  /** How many answers took up to each number of milliseconds. */
  latencies: Record<number, number>;
}

export interface Verdict {
  at: number;
  /** When the next audit is worth its cost. */
  nextAt: number;
  outcome: "sound" | "fault" | "unchecked";
  detail: string;
}

/** A node's last few seconds. */
export interface Report {
  node: string;
  at: number;
  health: "up" | "without Redis" | "no Redis" | "no MySQL" | "not ready";
  queued: number;
  seconds: Second[];
  turns: Turn[];
  verdict: Verdict | undefined;
}

export interface ShownItem {
  sku: string;
  /** Means nothing if the item is unlimited. */
  remaining: number;
  unlimited: boolean;
  held: number;
  sold: number;
  /** Of its last ledger entry. */
  version: number;
}

export interface State {
  now: number;
  /** The first items, and the one that was asked for. Null while MySQL is away. */
  items: ShownItem[] | null;
  reports: (Report & { ageMs: number })[];
  /** False while Redis does not carry the other nodes' reports. */
  hearsOthers: boolean;
  /** Whether the nodes run under `stocklock up`, which can break them. */
  isLab: boolean;
  /** Whether the page offers the buttons that make up orders and stock. */
  isDemo: boolean;
}
