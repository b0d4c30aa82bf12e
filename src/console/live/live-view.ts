import type { Cluster, Redis } from "ioredis";
import { type Message, NodeBroadcast } from "./node-broadcast.js";
import { Recorder } from "./recorder.js";
import type { Report, ShownItem, State, Verdict } from "./state.js";
import { type Auditor, MAX_ENTRIES_UNASKED, reachVerdict } from "./verdict.js";

const REPORT_EVERY_MS = 500;
const FORGET_NODE_MS = 60_000;
const MAX_NODES = 64;

export interface LiveViewParts extends Auditor {
  node: string;
  redis: readonly (Redis | Cluster)[];
  /** The same for all of a shop's nodes. */
  channel: string;
  isLab: boolean;
  isDemo: boolean;
  health(): Promise<Report["health"]>;
  queued(): number;
  /** The first items, and this one. */
  items(sku: string): Promise<ShownItem[]>;
}

/** A look at any node wakes them all. They report to each other until nobody has looked for a while. */
export class LiveView {
  readonly recorder: Recorder = new Recorder();
  private readonly broadcast: NodeBroadcast;
  private readonly heard = new Map<string, { report: Report; heardAt: number }>();
  private reporting: NodeJS.Timeout | undefined;
  private health: Report["health"] = "up";
  private verdict: Verdict | undefined;
  private auditing: Promise<Verdict> | undefined;

  constructor(private readonly parts: LiveViewParts) {
    this.broadcast = new NodeBroadcast(parts.redis, parts.channel, (message) => this.hear(message));
  }

  async look(sku: string): Promise<State> {
    const { node, isLab, isDemo } = this.parts;
    this.watch(sku);
    this.broadcast.say({ watch: sku });
    if (!this.auditing && Date.now() >= (this.verdict?.nextAt ?? 0)) void this.audit(MAX_ENTRIES_UNASKED);

    const items = await this.parts.items(sku).catch(() => null);
    const now = Date.now();
    const others = [...this.heard.values()].filter(({ report }) => report.node !== node);
    const reports = [{ report: this.report(), heardAt: now }, ...others];
    return {
      now,
      items,
      reports: reports.map(({ report, heardAt }) => ({ ...report, ageMs: now - heardAt })),
      // A node hears its own reports too.
      hearsOthers: now - (this.heard.get(node)?.heardAt ?? 0) < 3 * REPORT_EVERY_MS,
      isLab,
      isDemo,
    };
  }

  /** Callers who ask meanwhile share one audit. */
  audit(maxEntries: number = Infinity): Promise<Verdict> {
    this.auditing ??= reachVerdict(this.parts, maxEntries, this.verdict).then((verdict) => {
      this.auditing = undefined;
      this.verdict = verdict;
      return verdict;
    });
    return this.auditing;
  }

  close(): void {
    clearInterval(this.reporting);
    this.recorder.close();
    this.broadcast.close();
  }

  private watch(sku: string): void {
    this.recorder.watch(sku);
    if (this.reporting) return;
    this.reporting = setInterval(() => this.tick(), REPORT_EVERY_MS);
    this.tick();
  }

  private tick(): void {
    void this.parts.health().then((health) => (this.health = health));
    this.broadcast.say({ report: this.report() });
    for (const [node, { heardAt }] of this.heard) if (Date.now() - heardAt > FORGET_NODE_MS) this.heard.delete(node);
    if (this.recorder.isWatched) return;
    clearInterval(this.reporting);
    this.reporting = undefined;
  }

  private report(): Report {
    const { parts, health, verdict } = this;
    return { node: parts.node, at: Date.now(), health, queued: parts.queued(), verdict, ...this.recorder.recent() };
  }

  private hear(message: Message): void {
    if ("watch" in message) this.watch(String(message.watch));
    else if (this.heard.has(message.report.node) || this.heard.size < MAX_NODES) {
      const { report } = message;
      this.heard.set(report.node, { report, heardAt: Date.now() });
      // One node's audit does for all.
      if (report.verdict && report.verdict.at > (this.verdict?.at ?? 0)) this.verdict = report.verdict;
    }
  }
}
