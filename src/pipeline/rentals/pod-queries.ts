import type { Pod } from "../state/pod-state.ts";
import type { Job, State } from "../state/state.ts";

export type RentedJob = Job & { readonly pod: Pod };

export function isRented(job: Job): job is RentedJob {
  return job.pod !== null;
}

export function rentedJobs({ jobs }: State): RentedJob[] {
  return jobs.filter(isRented);
}

/** The last job of each machine, with the hours and dollars of all its jobs. */
export function lastJobsOnMachines(state: State): RentedJob[] {
  const jobs = rentedJobs(state);
  return jobs
    .filter(({ pod }) => !pod.isPassedOn)
    .map((job) => {
      const pod = { ...job.pod };
      for (const { pod: earlier } of jobs.toReversed()) {
        if (!earlier.isPassedOn || earlier.name !== pod.name) continue;
        pod.hours += earlier.hours;
        pod.usd += earlier.usd;
        pod.billedAt ??= earlier.billedAt;
      }
      return { ...job, pod };
    });
}

/** Nothing remains to be done to it, unless a person says so. */
export function isReleased({ stage, isDiscarded, holds }: Pod): boolean {
  const isKept = stage === "stopped" && !isDiscarded && holds !== "nothing";
  return stage === "wanted" || stage === "gone" || isKept;
}

/** When `keep-running` lets go of it. A machine that never ran its job is not worth holding. */
export function heldUntil({ pods }: State, pod: Pod, idleSince = pod.idleSince): number | null {
  const isLetGo = pod.isDiscarded || pod.isNeeded || pod.wasNoUse;
  const isHeld = pods.keeps && pod.stage === "running" && pod.holds !== "no-launch" && !isLetGo;
  return isHeld && idleSince !== null ? idleSince + pod.keepHours * 3_600_000 : null;
}

/** The machines whose job is over, and that a writer has yet to give up. */
export function discardable(state: State): RentedJob[] {
  return rentedJobs(state).filter(
    ({ pod, ended, reported }) =>
      !pod.isDiscarded &&
      ((pod.stage === "stopped" && pod.billedAt !== null) ||
        (["stopped", "running"].includes(pod.stage) && (ended || reported))),
  );
}

export function usdSpent(state: State): number {
  return rentedJobs(state).reduce((sum, { pod }) => sum + pod.usd, 0);
}

/** The value of the `pod:` label, by which the sweep, the month's budget and `epm pods` find the issue. */
export function podLabel(state: State): "running" | "stopped" | "deleted" | null {
  const stages = rentedJobs(state)
    .filter(({ pod }) => pod.stage !== "gone" || pod.billedAt !== null)
    .map(({ pod }) => pod.stage);
  if (stages.some((stage) => ["requested", "pending", "running"].includes(stage))) return "running";
  return stages.includes("stopped") ? "stopped" : stages.includes("gone") ? "deleted" : null;
}
