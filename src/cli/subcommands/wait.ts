import type { Viewer } from "../../dashboard/model/summary.ts";
import { viewerOf } from "../../github/viewer.ts";
import { followsBug } from "../../pipeline/runs/drops.ts";
import { isFinal, STATUSES, type Status } from "../../protocol/names.ts";
import { heading, type Standing, standingOf, standingText, viewerOn } from "../issue-report.ts";
import { progressOn } from "../present-comments.ts";
import { type RemoteOptions, requireIssue, withRepository } from "../remote.ts";
import { terminalText } from "../terminal-text.ts";
import { watchIssue } from "../watch-issue.ts";

interface Options extends RemoteOptions {
  readonly until?: Status;
  readonly timeout?: number;
  readonly json?: boolean;
}

export function wait(target: string, options: Options): Promise<void> {
  const { number, repo = options.repo } = requireIssue(target);
  const { until, timeout: seconds } = options;
  return withRepository({ ...options, repo }, async (repository) => {
    const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
    // A terminal that gives no size would be drawn on as one without any room.
    process.stderr.rows ||= 24;
    process.stderr.columns ||= 80;
    const screen = isLive ? (await import("log-update")).logUpdateStderr : null;
    const { login } = await viewerOf(repository);
    let viewer: Viewer | undefined;
    let standing: Standing | undefined;
    let ending: Ending = null;
    try {
      for await (const opened of watchIssue(repository, number, { seconds, isLive })) {
        viewer ??= await viewerOn(opened, login);
        standing = await standingOf(opened, viewer);
        ending = endingOf(standing, until);
        if (ending) break;
        const { report, folded } = standing;
        screen?.([heading(report), ...progressOn(folded).map(liveText), report.next].join("\n\n"));
      }
    } finally {
      screen?.clear();
      screen?.done();
    }
    if (!standing) return;
    if (options.json || !process.stdout.isTTY) console.log(JSON.stringify(standing.report));
    else console.log(standingText(standing));
    if (ending === "reached") return;
    const { status } = standing.report;
    console.error(
      ending
        ? `epm: Issue ${number} stopped at ${status}, short of ${until}. Run "epm show ${number}".`
        : `epm: The time is up, and issue ${number} is at ${status ?? "its start"}. Wait again, or give a longer --timeout.`,
    );
    process.exitCode = 1;
  });
}

type Ending = "reached" | "missed" | null;

/** With `until`, it waits through people's turns, but not for a run that failed or an issue that has ended. */
function endingOf({ report, folded: { state, issue } }: Standing, until: Status | undefined): Ending {
  const isAtRest = report.waitsOn !== "machine";
  if (!until) return isAtRest ? "reached" : null;
  // A status can come and go between two looks.
  const isPast =
    STATUSES.indexOf(until) < STATUSES.indexOf("blocked") &&
    STATUSES.indexOf(until) < STATUSES.indexOf(state.status) &&
    !["blocked", "archived"].includes(state.status);
  const isUnanswered = !isAtRest && report.actions.length === 0;
  if (!isUnanswered && report.status !== null && (report.status === until || isPast)) return "reached";
  const isOver = isFinal(state.status) || report.waitsOn === "nobody" || issue.closed;
  return isAtRest && (isOver || state.block !== null || followsBug(state)) ? "missed" : null;
}

function liveText(progress: string): string {
  return terminalText(progress.replace(/^The loss of .*\n\n```mermaid[\s\S]*?```/m, ""));
}
