import { earliest } from "../earliest.ts";
import { jobId } from "../runs/jobs.ts";
import { noteFailure } from "../runs/run-failures.ts";
import { DEADLINES } from "../runs/run-watch.ts";
import type { State } from "../state/state.ts";
import type { StepContext } from "../step-context.ts";
import { heldUntil, isReleased, type RentedJob, rentedJobs } from "./pod-queries.ts";

const MINUTE = 60_000;
const FIRST_RETRY = 5 * MINUTE;
const LONGEST_RETRY = 240 * MINUTE;

/** Sends the reaper when a run has ended or a deadline has come. No pause holds it back: a machine bills regardless. */
export function watchPods(context: StepContext): void {
  const { state, policy } = context;
  const jobs = rentedJobs(state);
  for (const job of jobs) {
    giveUpIfNeverJoined(context, job);
    if (job.ended && !job.waits && !job.pod.sawEnd)
      Object.assign(job.pod, {
        sawEnd: true,
        idleSince: job.pod.idleSince ?? policy.now,
        reapAt: policy.now,
      });
  }
  const due = jobs.filter(({ pod }) => pod.reapAt !== null && pod.reapAt <= policy.now);
  if (due.length === 0) return;
  for (const { pod } of due) {
    const held = heldUntil(state, pod) ?? 0;
    if (isReleased(pod)) pod.reapAt = null;
    else if (held > policy.now) pod.reapAt = held;
    else pod.reapAt = policy.now + Math.min(LONGEST_RETRY, FIRST_RETRY * 2 ** pod.tries++);
  }
  state.pods.reaper = { id: jobId(state, `r${++state.pods.reapers}`), wantedAt: policy.now, reaps: true };
  context.notices.push({ type: "reaper-wanted", job: state.pods.reaper, jobs: due });
}

/** GitHub would keep the job queued for a day, while a machine that cannot take it bills. */
function giveUpIfNeverJoined({ state, policy, notices }: StepContext, job: RentedJob): void {
  const deadline = joinDeadline(job);
  if (deadline === null || job.claim || job.ended || job.cancelledAt !== null || policy.now < deadline)
    return;
  job.cancelledAt = policy.now;
  noteFailure(state, { cause: "never-joined", class: "infra", comment: null, detail: "", cells: [] });
  notices.push({ type: "job-cancelled", job });
}

export function joinDeadline({ pod: { since, bootMinutes } }: RentedJob): number | null {
  return since === null ? null : since + bootMinutes * MINUTE + DEADLINES.pickedUp;
}

export function nextReaping(state: State): number | null {
  return earliest(rentedJobs(state).map(({ pod }) => pod.reapAt));
}
