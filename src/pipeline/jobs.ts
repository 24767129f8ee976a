import { digest } from "../protocol/digest.ts";
import type { RunSpec } from "../protocol/run-spec.ts";
import { type Policy, pauseOf } from "./policy.ts";
import type { Job, State } from "./state.ts";
import { liveJob, specToRun } from "./state-queries.ts";
import { noteBranchAhead } from "./submissions.ts";
import { block, type Turn } from "./turn.ts";

/** The approved spec, if the approval is of the very plan that holds it. */
export function approvedSpec(state: State): RunSpec | null {
  return state.approval && state.approval.digest === state.plan?.digest ? specToRun(state) : null;
}

/** The jobs that may be dispatched and claimed. The engine and the runner both ask here. */
export function wantedJobs(state: State, policy: Policy): Job[] {
  const job = liveJob(state);
  // Closing the issue does not take back a job that was already wanted.
  const isPaused = (pauseOf(state, policy) ?? "closed") !== "closed";
  if (!job || state.status !== "running" || isPaused || !approvedSpec(state)) return [];
  return job.planDigest === state.approval?.digest && job.commit === state.cleared?.commit ? [job] : [];
}

export function ensureJob(turn: Turn): void {
  const { state, policy } = turn;
  const spec = approvedSpec(state);
  // A new job waits until every earlier run has ended, even one that has already reported.
  if (
    !spec ||
    !state.plan ||
    !state.cleared ||
    pauseOf(state, policy) ||
    state.jobs.some((job) => !job.ended)
  )
    return;
  if (state.deferred.plan || state.deferred.implementation) return;
  const pools = Object.entries(policy.config.runners);
  const pool = spec.runner ? pools.find(([name]) => name === spec.runner) : pools[0];
  const [store] = Object.entries(policy.config.stores);
  if (!pool || !store) {
    block(turn, { reason: "unknown-pool", from: "running" });
    return;
  }
  // Asking for a finished spec again can only mean running it again.
  if (state.completedSpec === digest(spec)) state.keepFrom = [];
  state.completedSpec = null;
  const job: Job = {
    id: `${state.issue}-${state.cause.replace(/[^\w-]/g, "")}-${state.jobs.length + 1}`,
    wantedAt: policy.now,
    planDigest: state.plan.digest,
    commit: state.cleared.commit,
    pool: pool[0],
    labels: pool[1].labels,
    secrets: pool[1].secrets,
    store: { name: store[0], directory: store[1].directory },
    gpus: spec.gpus_per_cell,
    keepFrom: [...state.keepFrom],
    claim: null,
    cancelledAt: null,
    orphan: false,
    reported: false,
    ended: false,
    gpuHours: null,
  };
  state.jobs.push(job);
  turn.notices.push({ type: "job-wanted", job });
  noteBranchAhead(turn, state.cleared);
}

export function cancelJobs(turn: Turn): void {
  const job = liveJob(turn.state);
  if (!job) return;
  job.cancelledAt = turn.policy.now;
  turn.notices.push({ type: "job-cancelled", job });
}
