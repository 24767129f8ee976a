import type { Repository } from "../github/client.ts";
import { readIssue } from "../github/read-issue.ts";
import { postComment } from "../github/writes.ts";
import { Links } from "../messages/format.ts";
import { outcomeMarkers, type RunIdentity } from "../messages/job-reports.ts";
import { postedMarkers } from "../pipeline/read-comment.ts";
import { ACTIONS_BOT, commentsOf, sameActor } from "../pipeline/timeline.ts";
import { markerAt } from "../pipeline/whole-markers.ts";
import type { JobOutcome } from "../protocol/job-outcome.ts";
import { formatParts } from "../protocol/parts.ts";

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
  const byJobs = commentsOf(issue).filter(({ actor }) => sameActor(actor, ACTIONS_BOT));
  for (const draft of outcomeMarkers(outcome, identity, new Links(issue.url))) {
    const isPosted = byJobs.some(
      (comment) => markerAt(issue, comment, draft.kind)?.marker.attributes.job === identity.job,
    );
    if (isPosted) continue;
    for (const part of formatParts(draft, postedMarkers(issue)))
      await postComment(repository, issue, ACTIONS_BOT, part);
  }
}
