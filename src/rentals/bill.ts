import type { Bill } from "../messages/rentals/pod-reports.ts";
import type { Pod } from "../pipeline/state/pod-state.ts";
import type { Machine } from "./providers/provider.ts";

const HOUR = 3_600_000;
const MONTH = 730 * HOUR;

/** `machine` is as it was found. A provider's own bill comes hours later, so this is time by price. */
export function billOf(pod: Pod, machine: Machine | null, now: number): Bill {
  const storage = (from: number, to: number): number => (Math.max(0, to - from) / MONTH) * pod.storageUsd;
  // One that was taken for gone, and has turned up, has run since that bill.
  if (pod.billedAt !== null && !(pod.stage === "gone" && machine)) {
    const kept = pod.stage === "stopped" ? storage(pod.billedAt, now) : 0;
    return { hours: pod.hours, usd: pod.usd + kept, isBound: false };
  }
  const since = runningSince(pod, machine) ?? now;
  const hours = Math.max(0, now - since) / HOUR;
  const rent = hours * (machine?.usdPerHour ?? pod.usdPerHour ?? pod.maxUsdPerHour);
  const kept = pod.takenOver ? storage(pod.takenOver.stoppedAt, since) : 0;
  return { hours, usd: rent + kept, isBound: hours > 0 && machine?.state !== "running" };
}

/** Null if nothing shows that it ran for this job. */
function runningSince({ takenOver, claim, since }: Pod, machine: Machine | null): number | null {
  if (!takenOver) return machine?.createdAt ?? since ?? (machine && claim?.at) ?? null;
  const asked = claim?.at ?? takenOver.stoppedAt;
  const startedAt = machine?.startedAt ?? 0;
  if (startedAt >= asked) return Math.min(startedAt, since ?? startedAt);
  return since ?? (machine?.state === "running" ? (claim?.at ?? null) : null);
}
