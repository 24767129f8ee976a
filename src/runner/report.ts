import type { Repository } from "../github/client.ts";
import { readIssue } from "../github/issues/read-issue.ts";
import { postComment } from "../github/issues/writes.ts";
import { outcomeMarkers, type RunIdentity, unwrittenReport } from "../messages/runs/job-reports.ts";
import { Links } from "../messages/text/format.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { ACTIONS_BOT, commentsOf, type Issue, sameActor } from "../pipeline/history/timeline.ts";
import { markerAt } from "../pipeline/history/whole-markers.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { formatParts } from "../protocol/comments/parts.ts";
import type { JobOutcome } from "../protocol/runs/job-outcome.ts";

/** Posts the markers that the job still owes, so running it again is harmless. */
export async function report(
  repository: Repository,
  number: number,
  identity: RunIdentity,
  outcome: JobOutcome,
): Promise<void> {
  const reading = await readIssue(repository, number);
  if (!reading)
    throw new Error(
      `Issue ${number} no longer exists. The job's files are in ${outcome.stores.join(" and ")}.`,
    );
  const { issue } = reading;
  for (const draft of draftsOf(outcome, identity, new Links(issue.url)))
    if (!hasPosted(issue, identity.job, draft.kind)) await postAsJob(repository, issue, draft);
}

/** A run that ends without a word is taken for a lost machine, and is tried again to no purpose. */
function draftsOf(outcome: JobOutcome, identity: RunIdentity, links: Links): MarkerDraft[] {
  try {
    return outcomeMarkers(outcome, identity, links);
  } catch (error) {
    return [unwrittenReport(outcome, identity, String(error))];
  }
}

export function hasPosted(issue: Issue, job: string, ...kinds: string[]): boolean {
  return commentsOf(issue).some(
    (comment) =>
      sameActor(comment.actor, ACTIONS_BOT) &&
      markerAt(issue, comment, ...kinds)?.marker.attributes.job === job,
  );
}

export async function postAsJob(repository: Repository, issue: Issue, draft: MarkerDraft): Promise<void> {
  for (const part of formatParts(draft, postedMarkers(issue)))
    await postComment(repository, issue, ACTIONS_BOT, part);
}
