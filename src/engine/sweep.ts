import { fullNameOf, type Repository } from "../github/client.ts";
import { type IssueSummary, listIssues } from "../github/issues/list-issues.ts";
import { missingRuns } from "../github/runs/open-runs.ts";
import { looksManaged } from "../pipeline/history/fold.ts";
import { sourceOf } from "../protocol/comments/references.ts";
import { CLEAN_RESULT_LABELS, isFinal, labelledStatus } from "../protocol/names.ts";
import { digest } from "../protocol/text/digest.ts";
import type { Engine } from "./engine.ts";
import type { Scheduler } from "./scheduler.ts";

/** Listings lag and clocks differ, so each sweep looks back past the last one. */
const OVERLAP = 5 * 60_000;
/** On a cold start, a finished or closed issue this recently touched may hold an unanswered command. */
const RECENT = 3 * 24 * 3_600_000;
/** `updatedAt` counts whole seconds, so only a read well after it has seen everything. */
const SETTLING = 2_000;

/** A listing could go on showing a run that has ended, so its issue is read again. Only a few a sweep, to spread the calls. */
const SECOND_LOOK = { after: 3_600_000, issues: 2 };

/** Where a repository's last sweep stopped. */
export interface Bookmark {
  readonly at: number;
  readonly configText: string | null;
}

export interface Bookmarks {
  get(repository: string): Bookmark | undefined | Promise<Bookmark | undefined>;
  set(repository: string, bookmark: Bookmark): unknown;
}

/** Finds what lost webhooks would have announced. */
export class Sweeper {
  constructor(
    private readonly engine: Pick<Scheduler, "recall" | "request" | "watchedRuns">,
    private readonly bookmarks: Bookmarks = new Map(),
  ) {}

  async sweep(repository: Repository): Promise<void> {
    const { engine } = this;
    const at = repository.clock.now();
    const last = await this.bookmarks.get(fullNameOf(repository));
    const changed = await listIssues(repository, last ? last.at - OVERLAP : null);
    // No webhook announces a config change, and it can release any waiting issue.
    const configChanged = last !== undefined && last.configText !== changed.configText;
    const { issues } = configChanged ? await listIssues(repository, null) : changed;
    const config = digest(changed.configText);
    for (const issue of issues) {
      if (!isActive(issue, at)) continue;
      const source = sourceOfResult(issue);
      // An edit or a label on a clean result is news for the issue that it came from.
      if (
        source !== null &&
        issue.updatedAt + SETTLING > ((await engine.recall(repository, source)).settled?.readAt ?? 0)
      ) {
        engine.request(repository, source);
      }
      const { settled, written } = await engine.recall(repository, issue.number);
      // The config may have changed and changed back since the last sweep.
      const isSeen =
        settled?.config === config &&
        settled.updatedAt === issue.updatedAt &&
        settled.readAt >= issue.updatedAt + SETTLING;
      const isOurs = written !== undefined || looksManaged(issue.labels, issue.body);
      if (isOurs && (configChanged || !isSeen)) engine.request(repository, issue.number);
    }
    await this.bookmarks.set(fullNameOf(repository), { at, configText: changed.configText });
    const watched = await engine.watchedRuns(repository);
    const missing = await missingRuns(repository, [...watched.values()].flat());
    const unread: { number: number; readAt: number }[] = [];
    for (const [number, runs] of watched) {
      if (runs.some((run) => missing.has(run))) engine.request(repository, number);
      else if (runs.length > 0)
        unread.push({ number, readAt: (await engine.recall(repository, number)).settled?.readAt ?? 0 });
    }
    const due = unread
      .filter(({ readAt }) => readAt + SECOND_LOOK.after <= at)
      .sort((a, b) => a.readAt - b.readAt);
    for (const { number } of due.slice(0, SECOND_LOOK.issues)) engine.request(repository, number);
  }
}

/**
 * The issues that wait for CI, or have a machine. Their news does not change them, and GitHub may drop the run that
 * it starts, so every run of the engine in Actions looks at them.
 */
export async function watchedIssues(repository: Repository): Promise<number[]> {
  const { issues } = await listIssues(repository, null, ["status:testing", "pod:running"]);
  return issues.filter((issue) => isActive(issue, repository.clock.now())).map(({ number }) => number);
}

export async function hasActiveIssue(repository: Repository): Promise<boolean> {
  const { issues } = await listIssues(repository, null);
  return issues.some(
    (issue) => isActive(issue, repository.clock.now()) && looksManaged(issue.labels, issue.body),
  );
}

/** For an engine that lives for one run: the `named` issues and those changed `since`, or all active ones, unless it has read them. */
export async function sweepUnread(
  engine: Engine,
  repository: Repository,
  since: number | null,
  named: readonly number[],
): Promise<void> {
  const { issues } = await listIssues(repository, since === null ? null : since - OVERLAP);
  // The last run's record may be seconds old, and a read that lacked it would repeat that run's work.
  for (const { number, comments } of issues) {
    const [last] = comments.nodes;
    if (last) engine.memoryOf(repository, number).written ??= { id: last.fullDatabaseId, at: last.createdAt };
  }
  const numbers = issues
    .filter((issue) => isActive(issue, repository.clock.now()))
    .flatMap(
      (issue) => sourceOfResult(issue) ?? (looksManaged(issue.labels, issue.body) ? issue.number : []),
    );
  for (const number of new Set([...named, ...numbers])) {
    if (!engine.memoryOf(repository, number).settled) engine.request(repository, number);
  }
}

function sourceOfResult({ labels, body }: IssueSummary): number | null {
  const isResult =
    labels.includes(CLEAN_RESULT_LABELS.draft) || labels.includes(CLEAN_RESULT_LABELS.published);
  return isResult ? sourceOf(body) : null;
}

function isActive(issue: IssueSummary, now: number): boolean {
  const status = labelledStatus(issue.labels);
  // A machine bills whatever has become of its issue.
  if (issue.labels.includes("pod:running")) return true;
  if (status === "running" || status === "uploading" || issue.updatedAt > now - RECENT) return true;
  return !issue.closed && !isFinal(status);
}
