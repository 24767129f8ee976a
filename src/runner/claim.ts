import { parseConfig } from "../config/parse-config.ts";
import { fullNameOf, type Repository } from "../github/client.ts";
import { FactSource } from "../github/fact-source.ts";
import { readIssue } from "../github/read-issue.ts";
import { editComment, postComment } from "../github/writes.ts";
import { Links } from "../messages/format.ts";
import { launchMarker, type RunIdentity, stoodDown } from "../messages/job-reports.ts";
import type { AnyJob } from "../pipeline/agent-state.ts";
import { type Folded, foldTimeline } from "../pipeline/fold.ts";
import { approvedSpec, wantedJobs } from "../pipeline/jobs.ts";
import { postedMarkers } from "../pipeline/read-comment.ts";
import type { Job } from "../pipeline/state.ts";
import { allJobs, budgetOf } from "../pipeline/state-queries.ts";
import { ACTIONS_BOT, type Actor, editedByAnother, type Issue, sameActor } from "../pipeline/timeline.ts";
import { countCells } from "../protocol/cells.ts";
import { formatMarker, type MarkerDraft } from "../protocol/markers.ts";
import type { RunSpec } from "../protocol/run-spec.ts";
import { stagesOf } from "../protocol/stages.ts";
import type { Assignment } from "./assignment.ts";

export interface ClaimRequest extends RunIdentity {
  readonly issue: number;
  readonly app: Actor;
  readonly attempt: number;
}

type JobAddress = Pick<ClaimRequest, "issue" | "job" | "app">;

export type Claim = { readonly won: Assignment } | { readonly lost: string };

const RECORD_WAITS = [500, 1_000, 2_000, 4_000];
const LAUNCH_WAITS = [...RECORD_WAITS, 8_000, 15_000, 30_000, 60_000];

/** What differs between claiming a GPU job and an agent's. */
interface JobKind<Kind extends AnyJob> {
  wanted(folded: Folded): Kind[];
  launch(job: Kind, folded: Folded): MarkerDraft;
}

/** The issue, once a read shows the record that wanted the job. After some seconds, as it is. */
export async function readWithJob(repository: Repository, request: JobAddress): Promise<Folded | null> {
  let last: Folded | null = null;
  await readUntil(repository, request, RECORD_WAITS, (folded) => {
    last = folded;
    return isRecorded(folded, request.job);
  });
  return last;
}

function isRecorded({ record }: Folded, job: string): boolean {
  return record !== null && allJobs(record.state).some(({ id }) => id === job);
}

/** Takes the job for this run, if it is wanted and no other run has it. The lowest launch comment wins. */
export async function takeJob<Kind extends AnyJob>(
  repository: Repository,
  request: ClaimRequest,
  kind: JobKind<Kind>,
): Promise<{ readonly job: Kind; readonly folded: Folded } | { readonly lost: string }> {
  if (request.attempt > 1)
    return { lost: "A re-run never takes a job. Comment `retry` on the issue instead." };
  const before = await readUntil(repository, request, RECORD_WAITS, (folded) =>
    isRecorded(folded, request.job),
  );
  const job = before && kind.wanted(before).find(({ id }) => id === request.job);
  if (!job) return { lost: `Issue ${request.issue} does not want job ${request.job}.` };
  if (job.claim) return { lost: `Run ${job.claim.run} has already claimed the job.` };
  if (launchMayBeLost(before.issue, job))
    return { lost: "A job's comment was edited or deleted, and may have been another run's claim." };

  const marker = formatMarker(kind.launch(job, before), postedMarkers(before.issue));
  const launch = await postComment(repository, before.issue, ACTIONS_BOT, marker);
  const after = await readUntil(repository, request, LAUNCH_WAITS, ({ issue }) =>
    issue.timeline.some(({ id }) => id === launch.id),
  );
  if (!after)
    throw new Error("GitHub does not show this run's launch comment, so the claim cannot be confirmed.");
  const winner = allJobs(after.state).find(({ id }) => id === job.id)?.claim;
  if (winner?.comment !== launch.id || launchMayBeLost(after.issue, job)) {
    await editComment(repository, launch.id, stoodDown(request.run, new Links(after.issue.url)));
    return { lost: "Another run claimed the job first." };
  }
  if (!kind.wanted(after).some(({ id }) => id === job.id)) return { lost: "The job was stopped just now." };
  return { job, folded: after };
}

/** `gpus` is how many the machine has. */
export async function claim(
  repository: Repository,
  request: ClaimRequest & { readonly gpus: number },
): Promise<Claim> {
  // No job is wanted without an approved spec.
  const specOf = ({ state }: Folded): RunSpec => approvedSpec(state) as RunSpec;
  const taken = await takeJob(repository, request, {
    wanted: ({ state, policy }) => wantedJobs(state, policy),
    launch: (job, folded) =>
      launchMarker(job, request.run, sizeOf(job, specOf(folded), request.gpus), new Links(folded.issue.url)),
  });
  if ("lost" in taken) return taken;
  const { job, folded: after } = taken;
  const spec = specOf(after);
  const { runners, stores } = after.policy.config;
  const { secrets = [], min_free_gb = 0 } = runners[job.pool] ?? {};
  return {
    won: {
      ...{
        repository: fullNameOf(repository),
        issue: request.issue,
        job,
        spec,
        claimedAt: repository.clock.now(),
      },
      gpuHours: { used: budgetOf(after.state).used, planned: spec.gpu_hours },
      keepFrom: after.state.keepFrom,
      run: after.state.run,
      ...{ stores, secrets, minFreeGb: min_free_gb },
      otherSecrets: Object.values(runners).flatMap((pool) =>
        pool.secrets.filter((name) => !secrets.includes(name)),
      ),
    },
  };
}

function sizeOf(job: Job, spec: RunSpec, gpus: number): { cells: number; gpus: number } {
  const shares = stagesOf(spec)
    .filter(({ name }) => job.stages.includes(name))
    .map(({ cells, gpusPerCell }) => ({
      cells: Math.ceil((countCells(cells) - job.machine) / job.machines),
      gpusPerCell,
    }));
  const widest = Math.max(0, ...shares.map(({ cells, gpusPerCell }) => cells * gpusPerCell));
  return {
    cells: shares.reduce((sum, { cells }) => sum + cells, 0),
    gpus: Math.min(widest, Math.max(gpus, job.gpus)),
  };
}

/** Standing down costs one retry. Going on could train the same job twice. */
function launchMayBeLost({ timeline }: Issue, job: AnyJob): boolean {
  const since = job.wantedAt - 1_000;
  return timeline.some((item) => {
    if (item.at < since || item.type === "label") return false;
    if (item.type === "comment") return sameActor(item.actor, ACTIONS_BOT) && editedByAnother(item);
    return sameActor(item.author, ACTIONS_BOT) && !sameActor(item.actor, ACTIONS_BOT);
  });
}

async function readUntil(
  repository: Repository,
  { issue, app }: JobAddress,
  waits: readonly number[],
  isFresh: (folded: Folded) => boolean,
): Promise<Folded | null> {
  for (const wait of [0, ...waits]) {
    await repository.clock.sleep(wait);
    const reading = await readIssue(repository, issue);
    if (!reading) return null;
    const facts = new FactSource(repository);
    const snapshot = {
      issue: reading.issue,
      config: parseConfig(reading.configText),
      app,
      facts,
      now: repository.clock.now(),
    };
    const folded = await facts.resolve(() => foldTimeline(snapshot, { toTheEnd: true }));
    if (isFresh(folded)) return folded;
  }
  return null;
}
