import { fullNameOf, type Repository } from "../github/client.ts";
import { foldReading } from "../github/issues/fold-reading.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import { editComment, postComment } from "../github/issues/writes.ts";
import type { Hardware } from "../messages/runs/hardware.ts";
import { launchMarker, type RunIdentity, stoodDown } from "../messages/runs/job-reports.ts";
import { Links } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { ACTIONS_BOT, type Actor } from "../pipeline/history/timeline.ts";
import { failedCellsOf } from "../pipeline/results/job-results.ts";
import { extensionFor } from "../pipeline/runs/budget.ts";
import { approvedSpec, wantedJobs } from "../pipeline/runs/jobs.ts";
import { issuesToReuse, jobsToKeepFrom, keptCommits } from "../pipeline/runs/kept-cells.ts";
import { claimMayBeLost } from "../pipeline/runs/run-evidence.ts";
import type { AnyJob } from "../pipeline/state/agent-state.ts";
import type { Job } from "../pipeline/state/state.ts";
import { allJobs, budgetOf } from "../pipeline/state/state-queries.ts";
import { formatMarker, type MarkerDraft } from "../protocol/comments/markers.ts";
import { countCells } from "../protocol/spec/cells.ts";
import type { RunSpec } from "../protocol/spec/run-spec.ts";
import { stagesOf } from "../protocol/spec/stages.ts";
import type { Assignment } from "./assignment.ts";

export interface ClaimRequest extends RunIdentity {
  readonly issue: number;
  readonly app: Actor;
  readonly attempt: number;
}

type JobAddress = Pick<ClaimRequest, "issue" | "job" | "app">;

export type Claim = { readonly won: Assignment } | { readonly lost: string };

/** Their ids and hours must fit in a marker's tag. */
const LOST_JOBS_SETTLED = 5;
const USUAL_GPUS_PER_NODE = 8;
const RECORD_WAITS = [500, 1_000, 2_000, 4_000];
const LAUNCH_WAITS = [...RECORD_WAITS, 8_000, 15_000, 30_000, 60_000];

/** What differs between claiming a GPU job and an agent's. */
interface JobKind<Kind extends AnyJob> {
  wanted(folded: Folded): Kind[];
  launch(job: Kind, folded: Folded): MarkerDraft;
  /** Default: the job's own claim. */
  claimOf?(job: AnyJob): AnyJob["claim"];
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
  const { claimOf = ({ claim }) => claim } = kind;
  if (request.attempt > 1)
    return { lost: "A re-run never takes a job. Comment `retry` on the issue instead." };
  const before = await readUntil(repository, request, RECORD_WAITS, (folded) =>
    isRecorded(folded, request.job),
  );
  const job = before && kind.wanted(before).find(({ id }) => id === request.job);
  if (!job) return { lost: `Issue ${request.issue} does not want job ${request.job}.` };
  const earlier = claimOf(job);
  if (earlier) return { lost: `Run ${earlier.run} has already claimed the job.` };
  // Standing down costs one retry. Going on could train the same job twice.
  if (claimMayBeLost(before.issue, job))
    return { lost: "A job's comment was edited or deleted, and may have been another run's claim." };

  const marker = formatMarker(kind.launch(job, before), postedMarkers(before.issue));
  const launch = await postComment(repository, before.issue, ACTIONS_BOT, marker);
  const after = await readUntil(repository, request, LAUNCH_WAITS, ({ issue }) =>
    issue.timeline.some(({ id }) => id === launch.id),
  );
  if (!after)
    throw new Error("GitHub does not show this run's launch comment, so the claim cannot be confirmed.");
  const [winner] = allJobs(after.state)
    .filter(({ id }) => id === job.id)
    .map(claimOf);
  if (winner?.comment !== launch.id || claimMayBeLost(after.issue, job)) {
    await editComment(
      repository,
      request.issue,
      launch.id,
      stoodDown(request.run, new Links(after.issue.url)),
    );
    return { lost: "Another run claimed the job first." };
  }
  if (!kind.wanted(after).some(({ id }) => id === job.id)) return { lost: "The job was stopped just now." };
  return { job, folded: after };
}

/** `gpus` is how many the machine has. */
export async function claim(
  repository: Repository,
  request: ClaimRequest & { readonly gpus: number; readonly hardware?: Hardware },
): Promise<Claim> {
  const taken = await takeJob(repository, request, {
    wanted: ({ state, policy }) => wantedJobs(state, policy),
    launch: (job, folded) => {
      const { slurm } = folded.policy.config.runners[job.pool] ?? {};
      const size = jobSize(
        job,
        specOf(folded),
        slurm ? (slurm.gpus_per_node ?? USUAL_GPUS_PER_NODE) : request.gpus,
      );
      return launchMarker(
        job,
        request.run,
        size,
        new Links(folded.issue.url),
        slurm ? undefined : request.hardware,
      );
    },
  });
  return "lost" in taken ? taken : { won: assignmentOf(repository, taken.job, taken.folded) };
}

/** No job is wanted without an approved spec. */
function specOf({ state }: Folded): RunSpec {
  return approvedSpec(state) as RunSpec;
}

export function assignmentOf(repository: Repository, job: Job, folded: Folded): Assignment {
  const { state, policy } = folded;
  const spec = specOf(folded);
  const { runners, stores } = policy.config;
  const { secrets = [], min_free_gb = 0, slurm } = runners[job.pool] ?? {};
  return {
    repository: fullNameOf(repository),
    issue: state.issue,
    job,
    spec,
    claimedAt: repository.clock.now(),
    gpuHours: { used: budgetOf(state).used, planned: spec.gpu_hours },
    keepFrom: jobsToKeepFrom(state, keptCommits(state)).map(({ id }) => id),
    earlierJobs: state.keepFrom,
    jobsBeforeApproval: state.jobs.slice(0, state.run.firstJob).map(({ id }) => id),
    reuse: issuesToReuse(state, spec),
    keptCommits: keptCommits(state),
    // An index means the same cell only within one approval.
    failedBefore: failedCellsOf(
      folded.issue,
      state.jobs.slice(state.run.firstJob).map(({ id }) => id),
    ),
    lostJobs: state.jobs
      .slice(state.run.firstJob)
      .flatMap(({ id, claim, ended, reported }) => (claim && ended && !reported ? id : []))
      .slice(-LOST_JOBS_SETTLED),
    run: { ...state.run, extension: extensionFor(state, job) },
    stores,
    secrets,
    minFreeGb: min_free_gb,
    slurm,
    otherSecrets: Object.values(runners).flatMap((pool) =>
      pool.secrets.filter((name) => !secrets.includes(name)),
    ),
  };
}

function jobSize(job: Job, spec: RunSpec, gpusOfMachine: number): { cells: number; gpus: number } {
  const shares = stagesOf(spec)
    .filter(({ name }) => job.stages.includes(name))
    .map(({ cells: all, gpusPerCell, cellsPerGpu, nodesPerCell, machines }) => {
      const cells = Math.ceil((countCells(all) - job.machine) / job.machines);
      const wanted = Math.ceil(cells / cellsPerGpu) * gpusPerCell;
      // In a Slurm pool, one job has all of the stage's machines.
      const room = Math.max(gpusOfMachine, gpusPerCell) * (machines / job.machines);
      return { cells, gpus: Math.min(wanted, room) * nodesPerCell };
    });
  return {
    cells: shares.reduce((sum, { cells }) => sum + cells, 0),
    gpus: Math.max(0, ...shares.map(({ gpus }) => gpus)),
  };
}

export async function readUntil(
  repository: Repository,
  { issue, app }: JobAddress,
  waits: readonly number[],
  isFresh: (folded: Folded) => boolean,
): Promise<Folded | null> {
  for (const wait of [0, ...waits]) {
    await repository.clock.sleep(wait);
    const reading = await readIssue(repository, issue);
    if (!reading) return null;
    const folded = await foldReading(repository, reading, app);
    if (isFresh(folded)) return folded;
  }
  return null;
}
