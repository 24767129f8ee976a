import { digest } from "../protocol/digest.ts";
import { readFailureClass } from "../protocol/failure-class.ts";
import { readVerdict } from "../protocol/verdicts.ts";
import type { MarkerEvent } from "./events.ts";
import type { Refusal } from "./notices.ts";
import { emptyAttempt, emptyLoop, type Failure, type Job, jobSchema, type State } from "./state.ts";
import { specToRun } from "./state-queries.ts";
import { moveTo, type Turn } from "./turn.ts";

/**
 * A job's markers are only written down here; the status table acts on them. So a report that
 * arrives while the issue is blocked is still there when it resumes.
 */
export function receiveJobMarker(turn: Turn, event: MarkerEvent): void {
  const { state } = turn;
  const { marker, origin } = event;
  const job = state.jobs.find(({ id }) => id === marker.attributes.job) ?? adoptOrphan(state, event);
  if (!job || origin.comment === null) return;
  // Only the run that won the claim ever reports, so a report stands in for a deleted `launch`.
  if (["launch", "results", "failure"].includes(marker.kind)) {
    claim(state, job, { comment: origin.comment, run: marker.attributes.run ?? "", at: origin.at });
  }
  if (job.reported || !job.claim || job.claim.run !== marker.attributes.run) return;
  const hours = Number(marker.attributes.gpu_hours);
  if (Number.isFinite(hours) && hours >= 0) job.gpuHours = hours;
  const counts = job.cancelledAt === null && !job.ended && !job.orphan;
  if (marker.kind === "results" && counts) recordResults(state, origin.comment);
  if (marker.kind === "failure") {
    job.reported = true;
    if (counts) state.attempt.failure = failureIn(event);
  }
  if (marker.kind === "upload-verification" && (!counts || state.attempt.results !== null)) {
    job.reported = true;
    if (counts) recordVerification(state, event, false);
  }
}

/** While records are missing, a job that they may have wanted is followed, so that no second one runs beside it. */
function adoptOrphan(state: State, { marker, origin }: MarkerEvent): Job | undefined {
  const { job: id = "", commit = "", gpus = "1" } = marker.attributes;
  if (!state.held || marker.kind !== "launch" || !id.startsWith(`${state.issue}-`)) return undefined;
  const { data: job } = jobSchema.safeParse({
    ...{ id, commit, gpus: Number(gpus), wantedAt: origin.at, orphan: true },
    ...{
      planDigest: "",
      pool: "",
      labels: [],
      secrets: [],
      store: { name: "", directory: "" },
      keepFrom: [],
    },
    ...{ claim: null, cancelledAt: null, reported: false, ended: false, gpuHours: null },
  });
  if (job) state.jobs.push(job);
  return job;
}

/** The first `launch` wins. Events come in timeline order, so that is the lowest comment id. */
function claim(state: State, job: Job, launch: NonNullable<Job["claim"]>): void {
  if (job.claim || job.ended || !/^\d{1,20}$/.test(launch.run)) return;
  job.claim = launch;
  state.keepFrom.push(job.id);
  if (job.cancelledAt === null && !job.orphan) state.loops["code-review"] = emptyLoop();
}

function recordResults(state: State, comment: string | null): void {
  state.attempt = { ...emptyAttempt(), results: comment };
}

function recordVerification(state: State, event: MarkerEvent, attested: boolean): void {
  const passed = readVerdict(event.marker)?.passed ?? false;
  state.attempt.verification = { comment: event.origin.comment, passed, attested };
  if (passed && !attested) state.completedSpec = digest(specToRun(state));
}

function failureIn({ marker, origin }: MarkerEvent): Failure {
  const cause = marker.attributes.cancelled === "true" ? "cancelled" : "reported";
  return {
    cause,
    class: cause === "reported" ? readFailureClass(marker) : null,
    comment: origin.comment,
    detail: "",
  };
}

/** A plan without a run spec is run by hand, and a writer's word stands in for the job's. */
export function receiveHandRunMarker(turn: Turn, event: MarkerEvent): Refusal | null {
  const { state } = turn;
  const { kind } = event.marker;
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
    moveTo(turn, "uploading");
  } else if (kind === "upload-verification" && isUploading) {
    if (!readVerdict(event.marker)) return { code: "unreadable-verdict", kind };
    recordVerification(state, event, true);
    moveTo(turn, "uploading");
  } else {
    return { code: "out-of-turn", status: state.status };
  }
  return null;
}
