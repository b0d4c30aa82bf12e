import { type Channel, channel } from "node:diagnostics_channel";
import type { LossReason } from "./errors.js";

/** Names on `node:diagnostics_channel`. Each lease has one acquire event, and ends with one release or one loss. */
export const lockChannels = {
  acquire: "stocklock:lock:acquire",
  renew: "stocklock:lock:renew",
  release: "stocklock:lock:release",
  loss: "stocklock:lock:loss",
} as const;

export interface LockAcquireEvent {
  key: string;
  token: string;
  fence: number;
  waitedMs: number;
}

export interface LockRenewEvent {
  key: string;
  token: string;
}

export interface LockReleaseEvent {
  key: string;
  token: string;
  heldMs: number;
}

export interface LockLossEvent extends LockReleaseEvent {
  reason: LossReason;
}

interface Topic<Event> extends Pick<Channel, "hasSubscribers"> {
  publish(event: Event): void;
}

const acquired: Topic<LockAcquireEvent> = channel(lockChannels.acquire);
export const renewed: Topic<LockRenewEvent> = channel(lockChannels.renew);
export const released: Topic<LockReleaseEvent> = channel(lockChannels.release);
export const lost: Topic<LockLossEvent> = channel(lockChannels.loss);

/** `askedAt` is a time of `performance.now()`. */
export function announceGrant({ key, token, fence }: Omit<LockAcquireEvent, "waitedMs">, askedAt: number): void {
  if (acquired.hasSubscribers) acquired.publish({ key, token, fence, waitedMs: performance.now() - askedAt });
}
