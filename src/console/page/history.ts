import type { Report, Second, State, Turn, Verdict } from "../live/state.js";

const KEPT_MS = 65_000;
const CHARTED_SECONDS = 60;

export interface NodeHistory {
  report: Report;
  /** On the page's own clock. */
  heardAt: number;
  turns: Map<string, Turn>;
  seconds: Map<number, Second>;
}

/** The whole cluster in one second. */
export interface Totals extends Omit<Second, "latencies"> {
  p50: number | null;
  p99: number | null;
}

/** Puts together what any node has told. So behind nginx every node shows, even while they cannot hear each other. */
export class History {
  readonly nodes: Map<string, NodeHistory> = new Map();
  verdict: Verdict | undefined;
  private since = Infinity;

  add({ reports, now }: State): void {
    this.since = Math.min(this.since, now);
    for (const report of reports) {
      const known = this.nodes.get(report.node);
      if (known && known.report.at >= report.at) continue;
      const { turns, seconds } = known ?? { turns: new Map<string, Turn>(), seconds: new Map<number, Second>() };
      // A node that was killed never ends its last turn.
      for (const turn of turns.values()) turn.to ??= known?.report.at ?? turn.from;
      for (const turn of report.turns) turns.set(turn.id, turn);
      for (const second of report.seconds) seconds.set(second.at, second);
      for (const turn of turns.values()) if (turn.from < now - KEPT_MS) turns.delete(turn.id);
      for (const at of seconds.keys()) if (at < now - KEPT_MS) seconds.delete(at);
      this.nodes.set(report.node, { report, heardAt: performance.now() - report.ageMs, turns, seconds });
      if (report.verdict && report.verdict.at > (this.verdict?.at ?? 0)) this.verdict = report.verdict;
    }
  }

  /** For each second that every node has had time to report in full, oldest first. */
  totals(now: number): Totals[] {
    const last = Math.floor((now - 1600) / 1000) * 1000;
    const times = Array.from({ length: CHARTED_SECONDS }, (_, ago) => last - ago * 1000).reverse();
    return times
      .filter((at) => at > this.since - 1000)
      .map((at) =>
        sum(
          at,
          [...this.nodes.values()].flatMap(({ seconds }) => seconds.get(at) ?? []),
        ),
      );
  }
}

function sum(at: number, seconds: Second[]): Totals {
  const total = (field: "orders" | "refusals" | "failures") => seconds.reduce((all, second) => all + second[field], 0);
  const steps = seconds.flatMap(({ latencies }) => Object.entries(latencies)).sort(([a], [b]) => Number(a) - Number(b));
  const percentile = (share: number): number | null => {
    let left = share * steps.reduce((all, [, count]) => all + count, 0);
    for (const [bound, count] of steps) {
      left -= count;
      if (left <= 0) return Number(bound);
    }
    return null;
  };
  const [orders, refusals, failures] = [total("orders"), total("refusals"), total("failures")];
  return { at, orders, refusals, failures, p50: percentile(0.5), p99: percentile(0.99) };
}
