// A rush of simulated buyers. `stocklock up` runs it if it is there, and otherwise the browser does.

export const LAB_RUSH = { buyers: 10_000, perSecond: 500 } as const;
/** A rush ends early if none of this many could buy. */
const GIVE_UP_AFTER = 50;

export interface Rush {
  sku: string;
  /** How many were meant to come. */
  buyers: number;
  sold: number;
  refused: number;
  /** Those who got an error of the service, or no answer. */
  failed: number;
  /** The problem code of the latest buyer who could not buy. */
  lastProblem: string | null;
  isOver: boolean;
}

/** `GET /dashboard/lab` */
export interface LabStatus {
  /** The latest one. */
  rush: Rush | null;
}

export function emptyRush(sku: string, buyers: number): Rush {
  return { sku, buyers, sold: 0, refused: 0, failed: 0, lastProblem: null, isOver: false };
}

export function countProblem(rush: Rush, status: number, code: string): void {
  rush[status < 500 ? "refused" : "failed"] += 1;
  rush.lastProblem = code;
}

export function isHopeless({ sold, refused, failed }: Rush): boolean {
  return sold === 0 && refused + failed >= GIVE_UP_AFTER;
}
