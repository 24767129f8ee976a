import { PROVIDER_KINDS } from "../../config/providers/index.ts";
import { cellIdentity } from "../../protocol/spec/cell-identity.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Pod } from "../state/pod-state.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import type { Rental } from "./pod-cost.ts";
import { type RentedJob, rentedJobs } from "./pod-queries.ts";

// A job goes back to a stopped machine by taking it over from the job before. So a machine has one job
// at a time, and each job one machine: if that cannot start, the job ends, and the next rents a new one.

/** From this many on, the machine may be their cause, and another is worth more than a checkpoint. */
const INFRA_FAILURES = 2;

/**
 * Jobs with the same purpose run the same cells on the same kind of machine. What they deliver and their
 * hours may differ. Empty if the provider cannot start a stopped machine.
 */
export function purposeOf({ run }: State, spec: RunSpec, rental: Rental, machine: number): string {
  const { leg, rent, shape } = rental;
  const kind = PROVIDER_KINDS[rent.provider];
  if (!kind.canStart(rent)) return "";
  // What the stages before it deliver decides what its cells are.
  const stages = stagesOf(spec);
  const last = stages.findIndex(({ name }) => name === leg.stages.at(-1)?.name);
  const work = stages.slice(0, last + 1).map((stage) => {
    const restarts = [run.series, run.redone[stage.name] ?? 0] as const;
    return [stage.cells, cellIdentity(spec, stage, {}, { restarts, upstream: "" }).run];
  });
  const place = [rent.provider, kind.account?.(rent), kind.image?.(rent), rent.min_cuda];
  return digest([
    work,
    spec.needs,
    [leg.stages.length, machine, leg.machines],
    place,
    [shape.gpu, shape.count, shape.volume_gb],
  ]).slice(0, 12);
}

/** The job whose machine has the newest unverified work for this purpose, if going back there is worth it. */
export function jobToFollow(state: State, purpose: string, commits: readonly string[]): RentedJob | null {
  const alike = rentedJobs(state).filter(({ pod }) => purpose !== "" && pod.purpose === purpose);
  const job = alike.findLast(({ pod }) => pod.holds !== "no-launch");
  if (job?.pod.holds !== "files" || job.pod.isDiscarded || !commits.includes(job.commit)) return null;
  // A machine that was no use gets another try only once a new one has come to nothing too.
  if (job.pod.wasNoUse && job === alike.at(-1)) return null;
  return job.left || state.failures.infra < INFRA_FAILURES ? job : null;
}

/** A machine that still runs, as when it is held, must be stopped first. One reaper is given time for that. */
export function awaitsStop({ policy }: StepContext, { pod }: RentedJob): boolean {
  if (pod.stage !== "running") return false;
  if (!pod.isNeeded && pod.sawEnd) pod.reapAt = policy.now;
  pod.isNeeded = true;
  return pod.tries < 2;
}

/** Makes `pod` the machine that `before` left, if that is stopped. */
export function takeOver(pod: Pod, before: RentedJob | null): Pod {
  if (before?.pod.stage !== "stopped") return pod;
  const { name, hardware, storageUsd, billedAt, takenOver } = before.pod;
  Object.assign(before.pod, { stage: "gone", isPassedOn: true, reapAt: null });
  return {
    ...pod,
    ...{ name, hardware, storageUsd, stage: "stopped", holds: "files" },
    takenOver: {
      rentedFor: takenOver?.rentedFor ?? before.id,
      stoppedAt: billedAt ?? takenOver?.stoppedAt ?? before.wantedAt,
    },
  };
}
