import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Repository } from "../github/client.ts";
import { readIssue } from "../github/read-issue.ts";
import { editComment, postComment } from "../github/writes.ts";
import { Links } from "../messages/format.ts";
import type { RunIdentity } from "../messages/job-reports.ts";
import { budgetWarning, progressMarker } from "../messages/progress.ts";
import { readHistory } from "../pipeline/history.ts";
import { postedMarkers } from "../pipeline/read-comment.ts";
import { ACTIONS_BOT, type Actor, type Issue } from "../pipeline/timeline.ts";
import { formatMarker, type Marker } from "../protocol/markers.ts";
import type { Progress } from "../protocol/progress.ts";
import { type Assignment, jobFolder } from "./assignment.ts";
import { readJobFile, writeJobFile } from "./job-files.ts";

const LOOK = 100;
/** All of a repository's jobs share 1,000 calls an hour, so a long job is heard from less often. */
const PAUSES = { shortest: 2_000, edit: 180_000, listen: 60_000 };
/** A job's token dies after 24 hours. */
const TOKEN_LIFE = (24 * 60 - 10) * 60_000;
/** A supervisor writes every second, so by now it is gone. */
const ABANDONED = 10 * 60_000;

/** Keeps the job's one progress comment current, and passes on what writers order. It runs no steps. */
export class Reporter {
  private issue: Issue | null = null;
  private comment: { id: string; body: string; earlier: readonly Marker[] } | null = null;
  /** The approved hours that a warning has been posted for, and that one was last tried for. */
  private warnedAbove = -1;
  private triedAbove = -1;

  constructor(
    private readonly repository: Repository,
    private readonly assignment: Assignment,
    private readonly identity: RunIdentity,
    private readonly app: Actor,
  ) {}

  async run(): Promise<void> {
    const { assignment } = this;
    const due = { edit: 0, listen: 0 };
    while (existsSync(jobFolder(assignment))) {
      const progress = readJobFile(assignment, "progress");
      const age = Date.now() - assignment.claimedAt;
      if (Date.now() > (progress?.at ?? assignment.claimedAt) + ABANDONED) return;
      const isLast = progress?.phase === "ended" || age > TOKEN_LIFE;
      for (const chore of ["listen", "edit"] as const) {
        const isUrgent =
          chore === "edit" && (isLast || this.owesWarning(progress, this.triedAbove)) && this.issue !== null;
        if (Date.now() < due[chore] && !isUrgent) continue;
        if (chore === "edit" && !progress) continue;
        due[chore] = Date.now() + pauseAfter(age, PAUSES[chore]);
        // Progress is a courtesy: whatever GitHub does, the job goes on and the next round tries again.
        await (chore === "edit" && progress ? this.show(progress, age > TOKEN_LIFE) : this.listen()).catch(
          () => sleep(PAUSES.shortest),
        );
      }
      if (isLast) return;
      await sleep(LOOK);
    }
  }

  private async listen(): Promise<void> {
    const { assignment } = this;
    this.issue = (await readIssue(this.repository, assignment.issue))?.issue ?? null;
    const state = this.issue && readHistory(this.issue, this.app).record?.state;
    if (state?.approval?.digest !== assignment.job.planDigest) return;
    writeJobFile(assignment, "orders", { extension: state.run.extension, drops: state.run.drops });
  }

  private owesWarning(progress: Progress | null, above: number): boolean {
    if (!progress || progress.phase === "ended") return false;
    const { forecast, used, approved } = progress.budget;
    return (forecast ?? used) > approved && approved > above;
  }

  private async show(progress: Progress, fallsSilent: boolean): Promise<void> {
    const { issue, repository, identity, assignment } = this;
    if (!issue) return;
    const isWarningOwed = this.owesWarning(progress, this.warnedAbove);
    if (isWarningOwed) this.triedAbove = progress.budget.approved;
    const earlier = this.comment?.earlier ?? postedMarkers(issue);
    const body = formatMarker(
      progressMarker(progress, assignment.job, identity, new Links(issue.url), fallsSilent),
      earlier,
    );
    const id = this.comment?.id ?? (await postComment(repository, issue, ACTIONS_BOT, body)).id;
    if (this.comment && this.comment.body !== body) await editComment(repository, id, body);
    this.comment = { id, body, earlier };
    // An edit notifies nobody, so the warning is a comment of its own. One machine speaks for a leg.
    const isWarned = postedMarkers(issue).some(
      ({ kind, attributes }) =>
        kind === "budget-warning" &&
        attributes.plan === assignment.job.planDigest.slice(0, 12) &&
        attributes.approved === String(progress.budget.approved),
    );
    if (isWarningOwed && !isWarned)
      await postComment(
        repository,
        issue,
        ACTIONS_BOT,
        formatMarker(budgetWarning(progress, assignment.job, identity), postedMarkers(issue)),
      );
    if (isWarningOwed) this.warnedAbove = progress.budget.approved;
  }
}

function pauseAfter(age: number, longest: number): number {
  return (
    Number(process.env.EPM_PROGRESS_SECONDS) * 1_000 || Math.min(longest, Math.max(PAUSES.shortest, age / 2))
  );
}
