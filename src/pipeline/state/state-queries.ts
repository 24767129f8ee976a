import { STATUSES, type Status } from "../../protocol/names.ts";
import { type ComputeSize, computeSize } from "../../protocol/plans/plan-cost.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { usedBy } from "../campaigns/ledger-queries.ts";
import type { AnyJob } from "./agent-state.ts";
import type { Failure, Job, State } from "./state.ts";

/** The status that the work is at, looking through a block. */
export function effectiveStatus(state: State): Status {
  return state.block?.from ?? state.status;
}

export function isPastApproval(state: State): boolean {
  return STATUSES.indexOf(effectiveStatus(state)) > STATUSES.indexOf("plan-pending");
}

export function isExperiment(state: State): boolean {
  return state.type === null || state.type === "experiment";
}

export function isCampaign(state: State): boolean {
  return state.type === "campaign";
}

/** The spec that a job would run. Null when the work is done by hand. */
export function specToRun(state: State): RunSpec | null {
  return isExperiment(state) ? (state.plan?.spec ?? null) : null;
}

export function computeClass(state: State): ComputeSize | null {
  if (!state.plan || state.plan.problems.length > 0) return null;
  // Until one is chosen, the label shows the dearest variant.
  const choices = state.approval || state.plan.variants.length === 0 ? [state.plan] : state.plan.variants;
  const hours = choices.map(({ gpuHours }) => gpuHours);
  const extension = state.approval ? state.run.extension : 0;
  return sizeOfHours(state, hours.includes(null) ? null : Math.max(...hours.map(Number)) + extension);
}

/** An experiment whose cost cannot be read counts as large. */
export function sizeOfHours(state: State, gpuHours: number | null): ComputeSize | null {
  if (gpuHours !== null) return computeSize(gpuHours);
  return isExperiment(state) ? "large" : null;
}

/** The jobs that are queued or working, and whose outcome the issue waits for. */
export function liveJobs(state: State): Job[] {
  return state.jobs.filter((job) => !job.ended && !job.reported && job.cancelledAt === null);
}

export function allJobs(state: State): AnyJob[] {
  return [...state.jobs, ...state.agents.jobs];
}

export function liveJob(state: State): Job | undefined {
  return liveJobs(state)[0];
}

/** What ended the run, if that is what the issue is blocked on. */
export function stoppedBy({ block }: State): Failure["cause"] | null {
  return block?.reason === "failure" ? block.failure.cause : null;
}

/** The present approval's hours, with its extensions. What earlier plans used was theirs, except in a campaign. */
export function budgetOf(state: State): { approved: number; used: number } {
  const { baseline, extension } = state.run;
  return {
    approved: (state.approval?.gpuHours ?? 0) + extension,
    used: state.ledger ? usedBy(state.ledger.entries).hours : Math.max(0, gpuHoursUsed(state) - baseline),
  };
}

export function gpuHoursUsed(state: State): number {
  return state.jobs.reduce((sum, job) => sum + (job.gpuHours ?? 0), 0);
}

/** The clean-result issue holds the newest write-up, or a person's edit of it. */
export function isDraftCurrent({ draft, attempt }: State): boolean {
  return draft !== null && attempt.writeUp !== null && draft.from === attempt.writeUp.comment;
}
