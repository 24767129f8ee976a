import { parseMarkers } from "../../protocol/comments/markers.ts";
import type { Queued } from "../../protocol/runs/progress.ts";
import type { Folded } from "../history/fold.ts";
import { type Actor, commentsOf, editedByAnother, type Issue, isEngine } from "../history/timeline.ts";
import type { AnyJob } from "../state/agent-state.ts";
import type { Job } from "../state/state.ts";
import { hostIn } from "./attributes.ts";

/** What a job's progress comment said last. It is all there is of a job that ends without a report. */
export interface LastProgress {
  readonly at: number;
  readonly gpuHours: number;
  /** Its runner had told it to stop, and its cells were saving their checkpoints on this host. */
  readonly stoppedOn: Job["host"];
  /** All that it was doing was to wait for this allocation. */
  readonly queued?: Queued;
}

/** For showing only: a job that is still at work has the hours that its progress comment last gave. */
export function withRunningHours(folded: Folded): Folded {
  const { issue, state, policy } = folded;
  const jobs = state.jobs.map((job) => {
    const progress = job.gpuHours === null && job.claim && lastProgress({ issue, app: policy.app }, job);
    return progress ? { ...job, gpuHours: progress.gpuHours } : job;
  });
  return { ...folded, state: { ...state, jobs } };
}

export function lastProgress(
  { issue, app }: { issue: Issue; app: Actor },
  { id, claim }: AnyJob,
): LastProgress | null {
  for (const comment of commentsOf(issue).toReversed()) {
    if (!isEngine(comment.actor, app) || editedByAnother(comment)) continue;
    if (!comment.body.startsWith("<!-- epm:progress ")) continue;
    const attributes = parseMarkers(comment.body)[0]?.attributes ?? {};
    const { job, run, gpu_hours, stopping, slurm_job, slurm_reason = "" } = attributes;
    if (job !== id || (claim && run !== claim.run) || !(Number(gpu_hours) >= 0)) continue;
    return {
      at: comment.edit?.at ?? comment.at,
      gpuHours: Number(gpu_hours),
      stoppedOn: stopping ? hostIn(attributes) : null,
      ...(slurm_job && { queued: { id: slurm_job, reason: slurm_reason } }),
    };
  }
  return null;
}
