import type { AuditProgress, ProgressListener } from "../../stock/audit/audit.js";
import type { AuditReport } from "../../stock/audit/report.js";
import { pause } from "../../stock/deadline.js";

const HEARTBEAT_MS = 500;
/** While the node sells, each step is followed by a pause this many times as long as the step. */
const PAUSE_FACTOR = 4;
const MAX_PAUSE_MS = 5000;
/** A busy node has instants with nothing to sell, so it counts as selling for this long after it was seen to. */
const STILL_SELLING_MS = 1000;

export interface Auditor {
  countEntries(): Promise<number>;
  /** Rejects if MySQL does not answer within a request's time. */
  ping(): Promise<unknown>;
  /** Null if another node is running an audit. */
  runAlone(onProgress: ProgressListener, signal: AbortSignal): Promise<AuditReport | null>;
  isSelling(): boolean;
}

/**
 * Runs one audit, with lower priority than sales. It reports its progress twice a second, even during a long
 * statement.
 */
export async function runAudit(
  auditor: Auditor,
  tell: (progress: AuditProgress) => void,
  closed: AbortSignal,
): Promise<AuditReport | null> {
  const mysqlLost = new AbortController();
  const giveWay = pacer(auditor);
  let latest: AuditProgress | undefined;
  let isPinging = false;

  // The audit's own statements may take minutes, so their deadline would not show an outage.
  async function watchMysql(): Promise<void> {
    isPinging = true;
    await auditor.ping().catch((error: unknown) => mysqlLost.abort(error));
    isPinging = false;
  }
  const heartbeat = setInterval(() => {
    if (latest) tell(latest);
    if (!isPinging) void watchMysql();
  }, HEARTBEAT_MS);

  function onProgress(progress: AuditProgress): Promise<void> {
    if (!latest) tell(progress);
    latest = progress;
    return giveWay();
  }

  try {
    return await auditor.runAlone(onProgress, AbortSignal.any([closed, mysqlLost.signal]));
  } finally {
    clearInterval(heartbeat);
  }
}

function pacer(auditor: Auditor): () => Promise<void> {
  let stepBeganAt = performance.now();
  let soldAt = -Infinity;
  return async () => {
    const now = performance.now();
    if (auditor.isSelling()) soldAt = now;
    if (now - soldAt < STILL_SELLING_MS) {
      await pause(Math.min(MAX_PAUSE_MS, (now - stepBeganAt) * PAUSE_FACTOR), { keepsAlive: false });
    }
    stepBeganAt = performance.now();
  };
}
