import type { Config } from "../../config/schema.ts";
import { droppedCells } from "../../protocol/spec/cell-selection.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { cellsOf, type Leg, legsOf, MOST_JOBS, namesCode, stagesOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { hasHoursReserved } from "../campaigns/membership.ts";
import { holdsJobsBack, type Policy, pauseOf } from "../policy.ts";
import { awaitsStop, jobToFollow, purposeOf, takeOver } from "../rentals/going-back.ts";
import { newPod, rentalOf } from "../rentals/pod-cost.ts";
import { noteBranchAhead } from "../reviews/submissions.ts";
import { type Job, jobSchema } from "../state/run-state.ts";
import type { State } from "../state/state.ts";
import { liveJobs, specToRun } from "../state/state-queries.ts";
import { block, type StepContext } from "../step-context.ts";
import { hoursLeft } from "./budget.ts";
import { isRepeat, keptCommits } from "./kept-cells.ts";

/** GitHub's limit for a self-hosted job: five days. */
const LONGEST_MINUTES = 7_200;
const SETUP_AND_UPLOAD_MINUTES = 120;
/** How long a job waits for GPUs that others are using. */
export const GPU_WAIT_MINUTES = 720;

/** No GPU-hours bound a stage without GPUs, and a rented machine bills all the same. */
const RENTED_CPU_MINUTES = 240;

/** The approved spec, if the approval is of the very plan that holds it. */
export function approvedSpec(state: State): RunSpec | null {
  return state.approval && !state.approval.lapsed && state.approval.digest === state.plan?.digest
    ? specToRun(state)
    : null;
}

/** It holds the id of the event that called for the job. */
export function jobId({ issue, cause }: State, serial: string): string {
  return `${issue}-${cause.replace(/[^\w-]/g, "")}-${serial}`;
}

/** The jobs that should run, whether or not their pool has room yet. */
export function dueJobs(state: State, policy: Policy): Job[] {
  if (state.status !== "running" || holdsJobsBack(state, policy) || !approvedSpec(state)) return [];
  return liveJobs(state).filter(
    (job) => job.planDigest === state.approval?.digest && job.commit === state.cleared?.commit,
  );
}

/** The jobs that may be dispatched and claimed. The engine and the runner both ask here. */
export function wantedJobs(state: State, policy: Policy): Job[] {
  return dueJobs(state, policy).filter((job) => !job.waits);
}

/** From here on no cell is kept, and no step finds its old output folder. */
export function startAfresh(state: State): void {
  state.keepFrom = [];
  state.run.series++;
}

/** A stage whose values stopped the run could only stop it again with the cells that it has. */
export function redoMissedStage({ run }: State): void {
  if (run.missed) run.redone[run.missed.stage] = (run.redone[run.missed.stage] ?? 0) + 1;
  run.missed = null;
}

export function ensureJobs(context: StepContext): void {
  const { state, policy } = context;
  const { plan, cleared, run } = state;
  const spec = approvedSpec(state);
  // A new job waits until every earlier run has ended, even one that has already reported.
  if (!spec || !plan || !cleared || pauseOf(state, policy) || state.jobs.some((job) => !job.ended)) return;
  if (state.deferred.plan || state.deferred.implementation) return;
  if (policy.now < (run.retryAt ?? 0) || !hasHoursReserved(context)) return;
  delete run.retryAt;
  if (isRepeat(state, spec, cleared.commit)) startAfresh(state);
  state.completedSpec = null;
  // Where each step names its code, that says which of them a fix has changed.
  const missed = stagesOf(spec).find(({ name }) => name === run.missed?.stage);
  const isAllNamed = missed && Object.keys(missed.steps).every((step) => Object.hasOwn(missed.code, step));
  if (run.missed?.commit !== cleared.commit && !isAllNamed) redoMissedStage(state);
  // The stages that other code finished under an earlier approval must run again.
  if (state.jobs.length === run.firstJob && state.jobs.some(({ commit }) => commit !== cleared.commit))
    run.course = "";
  // A fix may have changed the `code` of a stage that has finished.
  if (stagesOf(spec).some(namesCode) && state.jobs.at(-1)?.commit !== cleared.commit) run.course = "";
  const { runners, stores, shapes, budget } = policy.config;
  // A runner takes one job at a time, so on a login node one job holds all of a stage's allocations.
  const legs = legsOf(spec).map((one) => (poolOf(one, runners)[1]?.slurm ? { ...one, machines: 1 } : one));
  const leg = nextLeg(state, spec, legs);
  const [poolName = "", pool] = poolOf(leg, runners);
  const named = stagesOf(spec).flatMap(({ delivers }) => delivers.flatMap(({ store }) => store ?? []));
  const lacksShape = pool?.rent && leg.shape !== null && !Object.hasOwn(shapes, leg.shape);
  if (!pool || lacksShape || named.some((name) => !Object.hasOwn(stores, name))) {
    block(context, { reason: "unknown-pool", from: "running" });
    return;
  }
  const machines = Array.from({ length: leg.machines }, (_, index) => index).filter(
    (machine) => !run.machinesDone.includes(machine),
  );
  // Later legs count too, so that no hours go into a run that could not finish.
  const later = legs.slice(run.leg + 1);
  if (later.reduce((sum, { machines }) => sum + machines, state.jobs.length + machines.length) > MOST_JOBS) {
    block(context, { reason: "too-many-jobs", from: "running" });
    return;
  }
  const rental = rentalOf(leg, policy.config);
  const commits = [...keptCommits(state), cleared.commit];
  const purpose = (machine: number): string => (rental ? purposeOf(state, spec, rental, machine) : "");
  const followed = machines.map((machine) => jobToFollow(state, purpose(machine), commits));
  if (followed.filter((job) => job && awaitsStop(context, job)).length > 0) return;
  const loads = loadsOf(state, spec, leg);
  const load = machines.reduce((sum, machine) => sum + (loads[machine] ?? 1), 0);
  run.missed = null;
  run.queuedAt ??= policy.now;
  run.failedCells = [];
  for (const [index, machine] of machines.entries()) {
    const sharedBy = load / (loads[machine] ?? 1);
    const allowance = hoursLeft(state) / sharedBy;
    const before = state.jobs.findLast((job) => job.leg === run.leg && job.machine === machine);
    const isResumable = before?.course === run.course && commits.includes(before.commit);
    const pod = rental && newPod(rental, leg.stages.length > 0 ? allowance : 0, purpose(machine));
    const follows = isResumable && before.left && !before.pod && !pool.rent ? before : null;
    const job = jobSchema.parse({
      id: jobId(state, String(state.jobs.length + 1)),
      wantedAt: policy.now,
      waits:
        leg.stages.length > 0 &&
        (pool.concurrency !== undefined || (rental !== null && budget.month_usd !== undefined)),
      planDigest: plan.digest,
      commit: cleared.commit,
      course: run.course,
      leg: run.leg,
      stages: leg.stages.map(({ name }) => name),
      machine,
      machines: leg.machines,
      pool: poolName,
      labels: [...new Set([...pool.labels, ...(follows?.host?.label ? [follows.host.label] : [])])],
      inRentedPool: pool.rent !== undefined,
      pod: pod && takeOver(pod, followed[index] ?? null),
      recovers: follows?.left === "files" ? { job: follows.id, host: follows.host?.name ?? "" } : null,
      gpus: Math.max(0, ...leg.stages.map(({ gpusPerCell, nodesPerCell }) => gpusPerCell * nodesPerCell)),
      allowance: { hours: allowance, extension: run.extension, sharedBy },
      // Nothing bounds the wait in Slurm's queue.
      timeoutMinutes:
        pool.slurm && leg.stages.length > 0 ? LONGEST_MINUTES : timeLimit(leg, allowance, rental !== null),
    });
    state.jobs.push(job);
    context.notices.push({ type: job.waits ? "job-waits" : "job-wanted", job });
  }
  noteBranchAhead(context, cleared);
}

/** How many cells each machine has, which its share of the hours follows. */
function loadsOf({ run }: State, spec: RunSpec, { stages, machines }: Leg): number[] {
  const all = cellsOf(spec);
  const dropped = droppedCells(run.drops, all);
  const cells = all.filter(({ stage }) => stage === stages[0]?.name);
  return Array.from({ length: machines }, (_, machine) =>
    Math.max(
      1,
      cells.filter(({ index }, place) => place % machines === machine && !dropped.has(index)).length,
    ),
  );
}

function poolOf({ runner }: Leg, runners: Config["runners"]): [string, Config["runners"][string]] | [] {
  return Object.entries(runners).find(([name]) => (runner ?? name) === name) ?? [];
}

function nextLeg({ run }: State, spec: RunSpec, legs: readonly Leg[]): Leg {
  const course = digest([spec, run.series, run.redone]).slice(0, 12);
  // Going back to the start costs little: a job keeps every cell that still verifies.
  if (course !== run.course) Object.assign(run, { course, leg: 0, machinesDone: [] });
  if (run.machinesDone.length >= (legs[run.leg]?.machines ?? Number.POSITIVE_INFINITY))
    Object.assign(run, { leg: Math.min(run.leg + 1, legs.length - 1), machinesDone: [] });
  return legs[run.leg] as Leg;
}

/** The supervisor enforces the budget. This is for when it cannot, and is as long as the job could rightly take. */
function timeLimit({ stages }: Leg, allowance: number, isRented: boolean): number {
  if (stages.length === 0) return SETUP_AND_UPLOAD_MINUTES;
  const withoutGpu = stages.filter(({ gpusPerCell }) => gpusPerCell === 0);
  if (withoutGpu.length > 0 && !isRented) return LONGEST_MINUTES;
  const fewestGpus = Math.min(...stages.flatMap(({ gpusPerCell }) => gpusPerCell || []));
  const work = Math.ceil((allowance / fewestGpus) * 60);
  const waiting = withoutGpu.reduce(
    (sum, { stallMinutes }) => sum + Math.ceil(Math.max(stallMinutes, RENTED_CPU_MINUTES)),
    isRented ? 0 : GPU_WAIT_MINUTES,
  );
  return Math.min(LONGEST_MINUTES, work + SETUP_AND_UPLOAD_MINUTES + waiting);
}

export function cancelJobs(context: StepContext): void {
  for (const job of liveJobs(context.state)) {
    job.cancelledAt = context.policy.now;
    job.ended = job.waits;
    context.notices.push({ type: job.waits ? "job-ended" : "job-cancelled", job });
  }
}
