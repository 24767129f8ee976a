import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseConfig } from "../../config/parse-config.ts";
import type { Repository } from "../../github/client.ts";
import { type IssueReading, readIssue } from "../../github/issues/read-issue.ts";
import { statusOf } from "../../github/transport.ts";
import type { RunIdentity } from "../../messages/runs/job-reports.ts";
import { ACTIONS_BOT, type Actor } from "../../pipeline/history/timeline.ts";
import { JOB_TOKEN_LIFE } from "../../protocol/github-limits.ts";
import type { Progress } from "../../protocol/runs/progress.ts";
import { type Assignment, jobFolder } from "../assignment.ts";
import { readJobFile, writeJobFile } from "../job-files.ts";
import { announceRelay, relayFigures } from "../results/relayed-figures.ts";
import { AppRelay, EXCHANGE_WINDOW, type IdentityRequest } from "./app-relay.ts";
import { ordersIn, owesWarning, ProgressComment } from "./progress-comment.ts";

const LOOK = 100;
/** All of a repository's jobs share 1,000 calls an hour, so a long job is heard from less often. */
const PAUSES = { shortest: 2_000, edit: 180_000, listen: 60_000 };
/** Leaves time for a last edit. */
const TOKEN_LIFE = JOB_TOKEN_LIFE - 10 * 60_000;
/** A supervisor writes every second, so by now it is gone. */
const ABANDONED = 10 * 60_000;

/** Keeps the job's progress comment current, and passes on what writers order. It runs no steps. */
export class Reporter {
  private reading: IssueReading | null = null;
  private readonly comment: ProgressComment;
  /** The approved hours that a warning was last tried for. */
  private triedAbove = -1;
  private line: AppRelay | null = null;
  private isOpening = false;
  private hasToldOfStop = false;
  /** The line, once the job's own token is of no more use. */
  private relay: AppRelay | null = null;

  constructor(
    private readonly repository: Repository,
    private readonly assignment: Assignment,
    identity: RunIdentity,
    private readonly app: Actor,
    private readonly identityRequest?: IdentityRequest,
  ) {
    this.comment = new ProgressComment(repository, ACTIONS_BOT, assignment.job, identity);
  }

  async run(): Promise<void> {
    const { assignment } = this;
    const due = { edit: 0, listen: 0 };
    while (existsSync(jobFolder(assignment))) {
      const progress = readJobFile(assignment, "progress");
      const age = Date.now() - assignment.claimedAt;
      if (Date.now() > (progress?.at ?? assignment.claimedAt) + ABANDONED) return;
      const hasEnded = progress?.phase === "ended";
      // A runner that is shut down ends the job, and with it the token, within seconds.
      const owesStop = progress?.stoppedOn !== undefined && !this.hasToldOfStop;
      const isSpent = age > TOKEN_LIFE && !this.relay;
      for (const chore of ["listen", "edit"] as const) {
        const isUrgent =
          chore === "edit" &&
          (hasEnded || isSpent || owesStop || owesWarning(progress, this.triedAbove)) &&
          this.reading !== null;
        if (Date.now() < due[chore] && !isUrgent) continue;
        if (chore === "edit" && !progress) continue;
        due[chore] = Date.now() + pauseAfter(age, PAUSES[chore]);
        await this.attempt(() =>
          chore === "edit" && progress ? this.show(progress, isSpent) : this.listen(age),
        );
      }
      if (owesStop) this.noteStopTold();
      if (hasEnded) return this.relay ? relayFigures(assignment, this.relay) : undefined;
      if (isSpent && !this.switchToRelay()) return;
      if (isSpent) due.edit = 0;
      await sleep(LOOK);
    }
  }

  /** Progress is optional: whatever GitHub or the App does, the job goes on and the next round tries again. */
  private async attempt(chore: () => Promise<void>): Promise<void> {
    try {
      await chore();
    } catch (error) {
      if (statusOf(error) === 401 && !this.relay && this.switchToRelay()) await this.attempt(chore);
      else await sleep(PAUSES.shortest);
    }
  }

  private noteStopTold(): void {
    this.hasToldOfStop = true;
    writeJobFile(this.assignment, "reporter", { pid: process.pid, hasToldOfStop: true });
  }

  private switchToRelay(): boolean {
    this.relay = this.line;
    if (this.relay) announceRelay(this.assignment);
    return this.relay !== null;
  }

  private async listen(age: number): Promise<void> {
    const { assignment, relay } = this;
    if (!relay) this.reading = await readIssue(this.repository, assignment.issue);
    if (age < EXCHANGE_WINDOW) this.openLine();
    const orders = relay
      ? await relay.orders()
      : this.reading && ordersIn(this.reading.issue, this.app, assignment.job);
    if (orders) writeJobFile(assignment, "orders", orders);
  }

  /** In the background, so that an App which cannot be reached costs the job nothing. */
  private openLine(): void {
    const { assignment, identityRequest, reading } = this;
    const mayOutliveToken = assignment.job.timeoutMinutes * 60_000 > TOKEN_LIFE;
    if (this.line || this.isOpening || !identityRequest || !reading || !mayOutliveToken) return;
    const config = parseConfig(reading.configText);
    if (!config.ok || config.value.host !== "app" || !config.value.app_url) return;
    this.isOpening = true;
    void AppRelay.open(config.value.app_url, this.app, identityRequest, assignment)
      .catch(() => null)
      .then((line) => {
        this.line = line;
        this.isOpening = false;
      });
  }

  private async show(progress: Progress, isSpent: boolean): Promise<void> {
    if (!this.reading) return;
    if (owesWarning(progress, this.triedAbove)) this.triedAbove = progress.budget.approved;
    if (this.relay) return this.relay.show(progress);
    const ending = isSpent && progress.phase !== "ended" ? (this.line ? "continued" : "silent") : undefined;
    await this.comment.show(this.reading.issue, progress, ending);
  }
}

function pauseAfter(age: number, longest: number): number {
  return (
    Number(process.env.EPM_PROGRESS_SECONDS) * 1_000 || Math.min(longest, Math.max(PAUSES.shortest, age / 2))
  );
}
