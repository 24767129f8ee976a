import { LONGEST_QUEUE_TIME } from "../../protocol/github-limits.ts";
import { shorten } from "../../protocol/text/problems.ts";
import { finishAgentJob, presumedSpend } from "../agents/agent-answers.ts";
import { wantedAgentJobs } from "../agents/agent-tasks.ts";
import type { RunFact } from "../policy.ts";
import { claimedRun, isAgentJob } from "../state/agent-state.ts";
import type { Failure, Job, State } from "../state/state.ts";
import { allJobs } from "../state/state-queries.ts";
import type { StepContext } from "../step-context.ts";
import { dueJobs } from "./jobs.ts";
import type { LastProgress } from "./last-progress.ts";
import { noteFailure } from "./run-failures.ts";

const MINUTE = 60_000;

export const DEADLINES = {
  /** A dispatched run can take this long to appear in GitHub's listings. */
  runListed: 2 * MINUTE,
  runStarted: 15 * MINUTE,
  /** A successful run has posted its markers, but reads can lag. */
  markersVisible: MINUTE,
  /** A run that somebody launched by hand, and has said nothing about since. */
  stale: 4 * 60 * MINUTE,
  /** After this, a cancellation is forced. The steps get four minutes of it, and then the job reports. */
  cancelled: 8 * MINUTE,
  /** A dispatched job that no runner has taken. */
  pickedUp: 10 * MINUTE,
} as const;

export function observeRun(context: StepContext, jobId: string, progress: LastProgress | null): void {
  const { state, policy } = context;
  const job = allJobs(state).find(({ id }) => id === jobId);
  if (!job || job.ended) return;
  const isWanted = [...dueJobs(state, policy), ...wantedAgentJobs(state, policy)].includes(job);
  if (job.waits && isWanted) return;
  const runs = job.waits ? [] : policy.facts.runs(job);
  if (runs.some((run) => !run.completed)) {
    // An agent's job is claimed on the helper runner, so a claim does not show that its own runner has it.
    const agentsTime =
      job.claim && isAgentJob(job) ? job.claim.at + job.timeoutMinutes * MINUTE : Number.POSITIVE_INFINITY;
    const dueAt = job.claim ? agentsTime : job.wantedAt + DEADLINES.pickedUp;
    // A run that is renting has deadlines of its own.
    const isRenting = !job.claim && claimedRun(job) !== null;
    if (isWanted && !isRenting && !job.isOverdue && policy.now >= dueAt) {
      job.isOverdue = true;
      context.notices.push(isAgentJob(job) ? { type: "agent-overdue", job } : { type: "job-overdue", job });
    }
    return;
  }
  const run = runs.at(-1);
  if (!run && !job.reported && !job.waits) {
    const timeout = isWanted && !job.claim ? DEADLINES.runStarted : DEADLINES.runListed;
    if (policy.now < job.wantedAt + timeout) return;
  }
  const owesMarkers =
    !job.reported && !job.orphan && job.cancelledAt === null && (job.claim !== null || isWanted);
  // A cancelled agent that says nothing is charged no dollars, so its report must have had time to show.
  const mayOweBill = isAgentJob(job) && job.claim !== null && job.cancelledAt !== null;
  const mayLag = run !== undefined && policy.now < run.updatedAt + DEADLINES.markersVisible;
  if (mayLag && (mayOweBill || (owesMarkers && run.conclusion === "success"))) return;
  if (isAgentJob(job)) {
    const { cause, detail } = silentFailure(job, run);
    const failure = owesMarkers ? { cause, detail, comment: null } : null;
    // No agent may work for a day, so its own runner never took the job. It is asked again, at no cost.
    if (run?.conclusion === "cancelled" && hasExpired(job, run))
      finishAgentJob(context, job, { minutes: 0, usd: 0 }, null);
    else finishAgentJob(context, job, presumedSpend(job, run?.updatedAt ?? policy.now), failure);
    return;
  }
  job.ended = true;
  if (job.claim && job.gpuHours === null) {
    const { at, gpuHours } = progress ?? { at: job.claim.at, gpuHours: 0 };
    // One that was last seen in Slurm's queue held none. If it has started since, a later job finds that out.
    const gpus = progress?.queued ? 0 : job.gpus;
    job.gpuHours = gpuHours + (Math.max(0, (run?.updatedAt ?? policy.now) - at) / (60 * MINUTE)) * gpus;
  }
  if (owesMarkers && !job.claim && hasExpired(job, run)) {
    context.notices.push({ type: "job-expired", job });
  } else if (owesMarkers && progress?.stoppedOn && run?.conclusion === "failure") {
    // A run that a person cancels ends as `cancelled`, and must not start again by itself.
    Object.assign(job, { host: progress.stoppedOn, left: "checkpoints" });
    noteFailure(state, { cause: "runner-stopped", class: null, detail: "", comment: null, cells: [] });
  } else if (owesMarkers) noteFailure(state, { ...silentFailure(job, run), comment: null, cells: [] });
  else if (!job.reported || job.cancelledAt !== null) context.notices.push({ type: "job-ended", job });
}

type Silence = Pick<Failure, "class" | "detail"> & {
  cause: "cancelled" | "timed-out" | "lost" | "never-started";
};

/** GitHub calls it cancelled, as if a person had done that. Allows for our clock being ahead. */
function hasExpired({ wantedAt }: Pick<Job, "wantedAt">, run: RunFact | undefined): boolean {
  return run !== undefined && run.updatedAt >= wantedAt + LONGEST_QUEUE_TIME - 2 * MINUTE;
}

function silentFailure(job: Pick<Job, "claim">, run: RunFact | undefined): Silence {
  const detail = run?.conclusion ?? "";
  if (detail === "cancelled") return { cause: "cancelled", class: null, detail };
  if (detail === "timed_out") return { cause: "timed-out", class: null, detail };
  return { cause: job.claim ? "lost" : "never-started", class: "infra", detail };
}

export function staleAt({ status, attempt }: State): number | null {
  return status === "running" && attempt.handRun && !attempt.handRun.stale
    ? attempt.handRun.seenAt + DEADLINES.stale
    : null;
}

export function observeSilence({ state, policy, notices }: StepContext): void {
  if (!state.attempt.handRun || policy.now < (staleAt(state) ?? Number.POSITIVE_INFINITY)) return;
  state.attempt.handRun.stale = true;
  notices.push({ type: "stale" });
}

/** GitHub said no, as it does when the workflow file is missing. Asking again would not help. */
export function observeRefusedDispatch(context: StepContext, jobId: string, reason: string): void {
  const job = allJobs(context.state).find(({ id }) => id === jobId);
  if (!job || job.ended || job.claim) return;
  const failure = { cause: "refused", comment: null, detail: shorten(reason, 300) } as const;
  if (isAgentJob(job)) {
    finishAgentJob(context, job, { minutes: 0, usd: 0 }, failure);
    return;
  }
  job.ended = true;
  noteFailure(context.state, { ...failure, class: null, cells: [] });
}
