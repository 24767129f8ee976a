import { decide } from "../pipeline/decide.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { DEADLINES } from "../pipeline/runs/run-watch.ts";
import type { Job } from "../pipeline/state/state.ts";

/** The sweep reads each such issue far sooner, unless there are thousands. */
const LONGEST_QUIET = 24 * 3_600_000;

export interface QuietRuns {
  readonly runs: readonly string[];
  readonly wakeAt: number;
}

/**
 * The runs, if all that it waits for is that they speak or end. One listing in each sweep then
 * watches those of all issues, in place of a reconcile for each.
 */
export function quietRuns(folded: Folded): QuietRuns | null {
  const { state, policy } = folded;
  const jobs = state.jobs.filter((job) => !job.ended);
  const pickUps = jobs.flatMap((job) =>
    job.claim || job.isOverdue ? [] : job.wantedAt + DEADLINES.pickedUp,
  );
  if (jobs.length === 0 || !jobs.every(isSteady) || pickUps.some((at) => at <= policy.now)) return null;
  const open = jobs.map((job) => policy.facts.runs(job).filter((run) => !run.completed));
  if (open.some((runs) => runs.length === 0)) return null;
  // Whatever else the issue has to be woken for.
  const apartFromThem = { ...state, jobs: state.jobs.map((job) => ({ ...job, ended: true })) };
  const { wakeAt } = decide({ ...folded, state: apartFromThem });
  return {
    runs: open.flat().map(({ id }) => id),
    wakeAt: Math.min(wakeAt ?? Number.POSITIVE_INFINITY, policy.now + LONGEST_QUIET, ...pickUps),
  };
}

/** A rented machine that has not joined yet has a deadline, which only a reconcile notices. */
function isSteady(job: Job): boolean {
  return !job.waits && !job.reported && job.cancelledAt === null && (!job.pod || job.claim !== null);
}
