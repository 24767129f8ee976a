import { oneOf, STOP_CAUSES } from "../../protocol/names.ts";
import { readVerdict } from "../../protocol/reviews/verdicts.ts";
import { readFailureClass } from "../../protocol/runs/failure-class.ts";
import { parsePicks } from "../../protocol/search/winners.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { MarkerEvent } from "../events.ts";
import { ACTIONS_BOT, editedByAnother, GHOST, type Issue, sameActor } from "../history/timeline.ts";
import type { Refusal } from "../notices.ts";
import { followMachine } from "../rentals/pod-markers.ts";
import { isRented } from "../rentals/pod-queries.ts";
import { noteLook } from "../results/looks.ts";
import type { AnyJob } from "../state/agent-state.ts";
import { jobSchema } from "../state/run-state.ts";
import { emptyAttempt, emptyLoop, type Failure, type Job, type State } from "../state/state.ts";
import { isCampaign, specToRun } from "../state/state-queries.ts";
import { moveTo, type StepContext } from "../step-context.ts";
import { hostIn } from "./attributes.ts";
import { noteFailure } from "./run-failures.ts";

/**
 * A job's markers are only written down here; the status table acts on them. So a report that
 * arrives while the issue is blocked is still there when it resumes.
 */
export function receiveJobMarker(context: StepContext, event: MarkerEvent): void {
  const { state } = context;
  const { marker, origin } = event;
  const job = state.jobs.find(({ id }) => id === marker.attributes.job) ?? adoptOrphan(state, event);
  if (!job || origin.comment === null) return;
  if (isRented(job)) followMachine(job, event);
  // Only the run that won the claim ever reports, so a report stands in for a deleted `launch`.
  if (["launch", "results", ...LAST_WORDS].includes(marker.kind)) claim(state, job, event);
  // For a job that was given up as lost, a failed check passes for its last word, and its `failure` has the hours.
  const isLateFailure = job.ended && marker.kind === "failure";
  if ((job.reported && !isLateFailure) || !job.claim || job.claim.run !== marker.attributes.run) return;
  if (!["results", "upload-verification", ...LAST_WORDS].includes(marker.kind)) return;
  const { gpu_hours, host, left } = marker.attributes;
  const hours = Number(gpu_hours);
  if (Number.isFinite(hours) && hours >= 0) job.gpuHours = hours;
  settleLostJobs(state, marker.attributes.lost_hours ?? "");
  if (host) job.host = hostIn(marker.attributes);
  job.left = oneOf(["files", "checkpoints"], left) ?? job.left;
  const counts = job.cancelledAt === null && !job.ended && !job.orphan;
  if (marker.attributes.picks && counts) state.run.picks = parsePicks(marker.attributes.picks);
  if (marker.kind === "results" && counts) recordResults(state, origin.comment);
  if (LAST_WORDS.includes(marker.kind)) {
    job.reported = true;
    if (counts && marker.kind === "step-completed") state.run.machinesDone.push(job.machine);
    else if (counts) noteFailure(state, failureIn(event));
  }
  // A failed check of an early stage comes with a `failure`, and a stopped job's with one too.
  if (
    marker.kind === "upload-verification" &&
    (counts ? state.attempt.results !== null : job.gpuHours !== null)
  ) {
    job.reported = true;
    if (counts) recordVerification(state, event, false);
  }
}

/** Replaces what a job without a report was charged by what a later job found that it had used. */
function settleLostJobs({ jobs }: State, pairs: string): void {
  for (const [, id, hours] of pairs.matchAll(/([\w-]+)\/(\d{1,9}\.\d+)/g)) {
    const lost = jobs.find((job) => job.id === id && job.ended && !job.reported);
    if (lost) lost.gpuHours = Number(hours);
  }
}

/** How a job ends when it has no `results` to give: its part is done, or something went wrong. */
const LAST_WORDS = ["step-completed", "failure", "preflight"];

/** While records are missing, a job that they may have wanted is followed, so that no second one runs beside it. */
function adoptOrphan(state: State, { marker, origin }: MarkerEvent): Job | undefined {
  const { job: id = "", commit = "" } = marker.attributes;
  if (!state.held || marker.kind !== "launch" || !id.startsWith(`${state.issue}-`)) return undefined;
  // Its launch names no pool, and that of the job before is the likeliest.
  const known = { id, commit, pool: state.jobs.at(-1)?.pool, wantedAt: origin.at };
  const { data: job } = jobSchema.safeParse({ ...known, gpus: 1, orphan: true });
  if (job) state.jobs.push(job);
  return job;
}

/** The first `launch` wins. Events come in timeline order, so that is the lowest comment id. */
export function claimJob(job: AnyJob, { marker, origin }: MarkerEvent): boolean {
  const { run = "" } = marker.attributes;
  if (job.claim || job.ended || origin.comment === null || !/^\d{1,20}$/.test(run)) return false;
  job.claim = { comment: origin.comment, run, at: origin.at };
  return true;
}

/** A person has edited or deleted a comment that may have claimed the job. */
export function claimMayBeLost({ timeline }: Issue, job: AnyJob): boolean {
  const since = job.wantedAt - 1_000;
  return timeline.some((item) => {
    if (item.at < since || item.type === "label") return false;
    if (item.type === "comment") return sameActor(item.actor, ACTIONS_BOT) && editedByAnother(item);
    return (
      [ACTIONS_BOT, GHOST].some((one) => sameActor(item.author, one)) && !sameActor(item.actor, ACTIONS_BOT)
    );
  });
}

function claim(state: State, job: Job, event: MarkerEvent): void {
  if (!claimJob(job, event)) return;
  const { gpus = "" } = event.marker.attributes;
  // Only a job whose admission was lost with its record can launch while it seems to wait.
  job.waits = false;
  if (/^\d{1,3}$/.test(gpus)) job.gpus = Number(gpus);
  state.keepFrom.push(job.id);
  if (job.cancelledAt === null && !job.orphan) state.loops["code-review"] = emptyLoop();
}

function recordResults(state: State, comment: string | null): void {
  state.attempt = { ...emptyAttempt(), results: comment };
  noteLook(state);
}

function recordVerification(state: State, event: MarkerEvent, attested: boolean): void {
  const passed = readVerdict(event.marker)?.passed ?? false;
  state.attempt.verification = { comment: event.origin.comment, passed, attested };
  state.run.failedCells = cellsIn(event);
  if (passed && !attested) state.completedSpec = digest(specToRun(state));
}

function cellsIn({ marker }: MarkerEvent): number[] {
  return (marker.attributes.cells?.match(/\d{1,5}/g) ?? []).map(Number);
}

function failureIn(event: MarkerEvent): Failure {
  const { marker, origin } = event;
  const { cancelled, stopped, stage = "", wait_minutes = "" } = marker.attributes;
  const stop = marker.kind === "preflight" ? "preflight" : oneOf(STOP_CAUSES, stopped);
  const cause = cancelled === "true" ? "cancelled" : (stop ?? "reported");
  return {
    cause,
    class: cause === "cancelled" ? null : readFailureClass(marker),
    comment: origin.comment,
    detail: stage.slice(0, 40),
    cells: cause === "cancelled" ? [] : cellsIn(event),
    ...(/^\d{1,2}$/.test(wait_minutes) && { retryAt: origin.at + Number(wait_minutes) * 60_000 }),
  };
}

/** A plan without a run spec is run by hand, and a writer's word stands in for the job's. */
export function receiveHandRunMarker(context: StepContext, event: MarkerEvent): Refusal | null {
  const { state } = context;
  const { kind } = event.marker;
  if (isCampaign(state)) return { code: "out-of-turn", status: state.status };
  if (specToRun(state) && (state.status === "running" || state.status === "uploading"))
    return { code: "job-only" };
  const repairsUpload = state.block?.reason === "upload" && !specToRun(state) && !event.origin.actor.bot;
  const isUploading = state.status === "uploading" || repairsUpload;
  if (kind === "launch" && state.status === "running") {
    state.attempt.handRun = { seenAt: event.origin.at, stale: false };
    state.loops["code-review"] = emptyLoop();
  } else if (kind === "failure" && state.status === "running") {
    state.attempt.failure = failureIn(event);
  } else if (kind === "results" && (state.status === "running" || isUploading)) {
    recordResults(state, event.origin.comment);
    moveTo(context, "uploading");
  } else if (kind === "upload-verification" && isUploading) {
    if (!readVerdict(event.marker)) return { code: "unreadable-verdict", kind };
    recordVerification(state, event, true);
    moveTo(context, "uploading");
  } else {
    return { code: "out-of-turn", status: state.status };
  }
  return null;
}
