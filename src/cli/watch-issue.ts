import { setTimeout as sleep } from "node:timers/promises";
import type { Repository } from "../github/client.ts";
import { IssuePoller } from "../github/issues/issue-poller.ts";
import { statusOf } from "../github/transport.ts";
import { commentsOf } from "../pipeline/history/timeline.ts";
import { type OpenIssue, openIssue } from "./open-issue.ts";

/** The pause between polls is half of the time since the last comment was seen to come, within these. */
const PAUSES = { shortest: 250, longest: 10_000, live: 2_000 };
/** Some changes, such as a queue's, show in no poll. */
const READ_ANYWAY = { live: 60_000, otherwise: 600_000 };
/** A wait of hours outlasts a laptop's change of network. */
const LONGEST_OUTAGE = 600_000;

interface Watching {
  readonly seconds?: number | undefined;
  /** Also follow a job's edits of its progress. */
  readonly isLive?: boolean;
  readonly signal?: AbortSignal;
}

/** The issue now, and again whenever it has changed. It ends when the time is up. */
export async function* watchIssue(
  repository: Repository,
  number: number,
  { seconds = Number.POSITIVE_INFINITY, isLive = false, signal }: Watching,
): AsyncGenerator<OpenIssue> {
  const deadline = performance.now() + seconds * 1_000;
  const poller = new IssuePoller(repository);
  let opened = await openIssue(repository, number);
  yield opened;
  const at = { comment: performance.now(), read: performance.now(), answer: performance.now() };
  for (let isLast = false; !isLast; ) {
    const pause = Math.max(PAUSES.shortest, (performance.now() - at.comment) / 2);
    const wait = Math.min(pause, PAUSES[isLive ? "live" : "longest"], deadline - performance.now());
    await sleep(Math.max(0, wait), null, { signal }).catch(() => {});
    if (signal?.aborted) return;
    isLast = performance.now() >= deadline;
    const before = opened;
    try {
      const isDue = performance.now() > at.read + READ_ANYWAY[isLive ? "live" : "otherwise"];
      // The last look is the one that gets printed, so its hours must be current.
      const withEdits = isLive || isLast;
      if (isDue || (await poller.hasChanged(opened.issue, withEdits)))
        opened = await openIssue(repository, number);
      at.answer = performance.now();
    } catch (error) {
      if ((statusOf(error) ?? 0) < 500 || performance.now() > at.answer + LONGEST_OUTAGE) throw error;
      console.error(`epm: There is no answer (${(error as Error).message}). Trying again.`);
    }
    if (opened === before) continue;
    at.read = performance.now();
    if (commentsOf(opened.issue).length !== commentsOf(before.issue).length) at.comment = at.read;
    yield opened;
  }
}
