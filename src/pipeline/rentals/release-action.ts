import type { Folded } from "../history/fold.ts";
import { claimMayBeLost } from "../runs/run-evidence.ts";
import { heldUntil, type RentedJob } from "./pod-queries.ts";

export type ReleaseAction =
  | { readonly do: "hold"; readonly until: number }
  | { readonly do: "stop" }
  | { readonly do: "delete"; readonly why: "verified" | "discarded" | "unused" };

/**
 * What becomes of a machine whose job is over. The run's last job and the reaper both ask here.
 * `unused` rests on a `launch` being absent, so it needs a read from well after the job's end.
 */
export function releaseAction({ issue, state, policy }: Folded, job: RentedJob): ReleaseAction {
  const { pod } = job;
  if (pod.isDiscarded) return { do: "delete", why: "discarded" };
  const until = heldUntil(state, pod, pod.idleSince ?? policy.now);
  if (until !== null && until > policy.now) return { do: "hold", until };
  if (pod.holds === "nothing") return { do: "delete", why: "verified" };
  const isUnused = pod.holds === "no-launch" && (job.reported || !claimMayBeLost(issue, job));
  return isUnused ? { do: "delete", why: "unused" } : { do: "stop" };
}
