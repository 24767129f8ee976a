import { cellKeys, finishedKeysIn } from "../../protocol/runs/finished-cells.ts";
import type { RunSpec } from "../../protocol/spec/run-spec.ts";
import { cellsOf, type PlannedCell } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { ACTIONS_BOT, commentsOf, type Issue, sameActor } from "../history/timeline.ts";
import { markerAt } from "../history/whole-markers.ts";
import type { Job, State } from "../state/state.ts";

/** A cell counts only if a commit that ran under the present approval made it. */
export function keptCommits({ jobs, run }: State): string[] {
  return [...new Set(jobs.slice(run.firstJob).map(({ commit }) => commit))];
}

/** The jobs whose verified cells a job of one of these commits may keep, oldest first. */
export function jobsToKeepFrom({ jobs, keepFrom }: State, commits: readonly string[]): Job[] {
  return jobs.filter(({ id, commit }) => keepFrom.includes(id) && commits.includes(commit));
}

export interface ExpectedCells {
  readonly kept: readonly PlannedCell[];
  /** Some job did not list the cells that it finished, so more may be kept. */
  readonly isUnsure: boolean;
}

/** The cells of `spec` that earlier jobs finished at one of `commits`. The next job looks in the store for itself. */
export function expectedCells(
  issue: Issue,
  state: State,
  spec: RunSpec,
  commits: readonly string[],
): ExpectedCells {
  // A finished spec that is asked for again runs from the start.
  const jobs = state.completedSpec === digest(spec) ? [] : jobsToKeepFrom(state, commits);
  if (jobs.length === 0) return { kept: [], isUnsure: false };
  const lists = finishedLists(issue);
  const finished = new Set(jobs.flatMap(({ id }) => lists.get(id) ?? []));
  const keys = commits.map((commit) => cellKeys(spec, state.run, commit));
  const cells = cellsOf(spec);
  const isFinished = ({ index }: PlannedCell): boolean => keys.some((all) => finished.has(all[index] ?? ""));
  // A stage reads those before it, so it runs again if any cell of theirs does.
  const firstToRun = cells.find((cell) => !isFinished(cell));
  const kept = cells.filter(
    (cell) =>
      isFinished(cell) && (!firstToRun || cell.stage === firstToRun.stage || cell.index < firstToRun.index),
  );
  return { kept, isUnsure: jobs.some(({ id }) => !lists.has(id)) };
}

function finishedLists(issue: Issue): Map<string, string[]> {
  const lists = new Map<string, string[]>();
  for (const comment of commentsOf(issue).filter(({ actor }) => sameActor(actor, ACTIONS_BOT))) {
    const marker = markerAt(issue, comment, "results", "failure", "step-completed", "preflight")?.marker;
    const keys = marker && (marker.kind === "preflight" ? [] : finishedKeysIn(marker.body));
    if (keys) lists.set(marker.attributes.job ?? "", keys);
  }
  return lists;
}
