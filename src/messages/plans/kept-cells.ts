import type { Issue } from "../../pipeline/history/timeline.ts";
import { approvedSpec } from "../../pipeline/runs/jobs.ts";
import { expectedCells, jobsToKeepFrom, keptCommits } from "../../pipeline/runs/kept-cells.ts";
import type { State } from "../../pipeline/state/state.ts";
import { liveJob } from "../../pipeline/state/state-queries.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { cellsOf } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { count, Links, someNames } from "../text/format.ts";

/** For a plan: what it will not have to run. Null where no job has run yet. */
export function describeKept(
  issue: Issue,
  state: State,
  { variant, spec }: { readonly variant: string | null; readonly spec: RunSpec },
  commit: string | null,
): string | null {
  if (state.keepFrom.length === 0) return null;
  const lead = `**Cells kept${variant ? ` by \`${variant}\`` : ""}:**`;
  const commits = commit ? [commit] : [];
  const { kept, isUnsure } = expectedCells(issue, state, spec, commits);
  if (kept.length > 0) {
    const names = someNames(kept.map(({ title }) => title));
    return `${lead} ${isUnsure ? "at least " : ""}${kept.length} of ${count(cellsOf(spec).length, "cell")}, if their files still verify and the commit stays the same: ${names}.`;
  }
  if (isUnsure)
    return `${lead} those that an earlier job finished at this commit, with the same commands and parameters. That job did not list them.`;
  if (state.completedSpec === digest(spec))
    return `${lead} none. This spec has finished once, so it runs again.`;
  return jobsToKeepFrom(state, commits).length === 0
    ? `${lead} none. The earlier cells were made by other code.`
    : `${lead} none. No finished cell has these commands and parameters.`;
}

/** For the answer to a fix: that cells of the code before it stay in the results, and how to avoid that. */
export function describeKeptAfterFix(issue: Issue, state: State, fix: string): string | null {
  const spec = approvedSpec(state);
  const older = keptCommits(state).filter((commit) => commit !== fix);
  if (!spec || older.length === 0) return null;
  const { kept, isUnsure } = expectedCells(issue, state, spec, older);
  if (kept.length === 0 && !isUnsure) return null;
  const links = new Links(issue.url);
  const made = older.map((commit) => links.commit(commit)).join(" or ");
  const which = isUnsure ? "Any cells" : `The ${count(kept.length, "cell")}`;
  const how = liveJob(state) ? "`abort`, and then `retry all`" : "`retry all`";
  return `**${which} that finished at ${made} will be kept,** and the results will name each commit. If the change affects their numbers, say ${how} to run them again.`;
}
