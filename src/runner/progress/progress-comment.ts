import type { Repository } from "../../github/client.ts";
import { editComment, postComment } from "../../github/issues/writes.ts";
import type { RunIdentity } from "../../messages/runs/job-reports.ts";
import { budgetWarning, type Ending, progressMarker } from "../../messages/runs/progress.ts";
import { Links } from "../../messages/text/format.ts";
import { readHistory } from "../../pipeline/history/history.ts";
import { postedMarkers } from "../../pipeline/history/read-comment.ts";
import { type Actor, commentsOf, type Issue, sameActor } from "../../pipeline/history/timeline.ts";
import { extensionFor } from "../../pipeline/runs/budget.ts";
import type { Job } from "../../pipeline/state/state.ts";
import { formatMarker, type Marker, parseMarkers } from "../../protocol/comments/markers.ts";
import type { Progress } from "../../protocol/runs/progress.ts";
import type { LiveCommands } from "../job-files.ts";

/** Null once the job's plan is no longer the approved one. */
export function ordersIn(issue: Issue, app: Actor, job: Job): LiveCommands | null {
  const state = readHistory(issue, app).record?.state;
  return state?.approval?.digest === job.planDigest
    ? { extension: extensionFor(state, job), drops: state.run.drops }
    : null;
}

/** `above` is the approved hours that a warning has been dealt with for. */
export function owesWarning(progress: Progress | null, above: number): boolean {
  if (!progress || progress.phase === "ended") return false;
  const { forecast, used, approved } = progress.budget;
  return (forecast ?? used) > approved && approved > above;
}

/** One author's progress comment for one job: the job's own, or after 24 hours the App's. */
export class ProgressComment {
  private comment: { id: string; body: string; earlier: readonly Marker[] } | null = null;
  private warnedAbove = -1;

  constructor(
    private readonly repository: Repository,
    private readonly author: Actor,
    private readonly job: Job,
    private readonly identity: RunIdentity,
  ) {}

  /** Goes on with the comment that the author has already posted, if there is one. */
  resume(issue: Issue): void {
    const own = commentsOf(issue).find(({ actor, body }) => {
      const marker = sameActor(actor, this.author) ? parseMarkers(body)[0] : undefined;
      return marker?.kind === "progress" && marker.attributes.job === this.job.id;
    });
    if (!own) return;
    const timeline = issue.timeline.slice(0, issue.timeline.indexOf(own));
    this.comment = { id: own.id, body: own.body, earlier: postedMarkers({ ...issue, timeline }) };
  }

  async show(issue: Issue, progress: Progress, ending?: Ending): Promise<void> {
    const { repository, author, job, identity } = this;
    const earlier = this.comment?.earlier ?? postedMarkers(issue);
    const body = formatMarker(progressMarker(progress, job, identity, new Links(issue.url), ending), earlier);
    const id = this.comment?.id ?? (await postComment(repository, issue, author, body)).id;
    if (this.comment && this.comment.body !== body) await editComment(repository, issue.number, id, body);
    this.comment = { id, body, earlier };
    if (!owesWarning(progress, this.warnedAbove)) return;
    // An edit notifies nobody, so the warning is a comment of its own. One machine speaks for a leg.
    const isWarned = postedMarkers(issue).some(
      ({ kind, attributes }) =>
        kind === "budget-warning" &&
        attributes.plan === job.planDigest.slice(0, 12) &&
        attributes.approved === String(progress.budget.approved),
    );
    if (!isWarned)
      await postComment(
        repository,
        issue,
        author,
        formatMarker(budgetWarning(progress, job, identity), postedMarkers(issue)),
      );
    this.warnedAbove = progress.budget.approved;
  }
}
