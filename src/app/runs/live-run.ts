import type { Repository } from "../../github/client.ts";
import { foldReading } from "../../github/issues/fold-reading.ts";
import { readIssue } from "../../github/issues/read-issue.ts";
import { unlessStatus } from "../../github/transport.ts";
import type { Actor, Issue } from "../../pipeline/history/timeline.ts";
import type { Job } from "../../pipeline/state/state.ts";
import { refuse } from "./refuse.ts";
import type { Grant } from "./run-credential.ts";

export interface LiveRun {
  readonly repository: Repository;
  readonly issue: Issue;
  readonly defaultBranch: string;
  readonly job: Job;
  readonly claimedAt: number;
}

/** Refuses unless the issue shows that this very run has the job, and GitHub that it is still going. */
export async function liveRun(repository: Repository, grant: Grant, app: Actor): Promise<LiveRun> {
  const { rest, name } = repository;
  const run = (await unlessStatus([404], rest.actions.getWorkflowRun({ ...name, run_id: Number(grant.run) })))
    ?.data;
  // A repository's name can pass to another, and its id cannot.
  if (String(run?.repository.id) !== grant.repositoryId)
    refuse(403, "The run is not one of this repository's.");
  if (run?.status === "completed" || (run?.run_attempt ?? 1) > 1) refuse(403, "The run has ended.");
  const reading = (await readIssue(repository, grant.issue)) ?? refuse(403, "There is no such issue.");
  const { issue, defaultBranch } = reading;
  const { state } = await foldReading(repository, reading, app);
  const job = state.jobs.find(({ id }) => id === grant.job);
  if (job?.claim?.run !== grant.run)
    refuse(403, "The issue does not show that this run has claimed the job.");
  if (job.ended || job.reported) refuse(403, "The job has ended.");
  return { repository, issue, defaultBranch, job, claimedAt: job.claim.at };
}
