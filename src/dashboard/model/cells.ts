import type { MarkerEvent } from "../../pipeline/events.ts";
import { ACTIONS_BOT, commentsOf, sameActor } from "../../pipeline/history/timeline.ts";
import { markerAt } from "../../pipeline/history/whole-markers.ts";
import { failedCellsOf, jobResults } from "../../pipeline/results/job-results.ts";
import { tableSoFar } from "../../pipeline/results/results-so-far.ts";
import { titlesOf } from "../../pipeline/runs/drops.ts";
import { approvedSpec } from "../../pipeline/runs/jobs.ts";
import type { Job } from "../../pipeline/state/state.ts";
import { liveJobs } from "../../pipeline/state/state-queries.ts";
import type { NoTable } from "../../protocol/results/read-results.ts";
import type { ResultsTable, Row } from "../../protocol/results/table.ts";
import { type HiddenProgress, hiddenProgress } from "../../protocol/runs/hidden-progress.ts";
import { RANK } from "../../protocol/search/winners.ts";
import { droppedCells } from "../../protocol/spec/cell-selection.ts";
import { cellsOf, type PlannedCell } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { IssueView } from "./issue-view.ts";

/** A cell as the newest report has it. */
export interface KnownCell extends Omit<Row, "state"> {
  readonly state: Row["state"] | "running" | "no report yet";
}

/** A cell's name can be long, and hold anything. This goes in addresses and file names. */
export function keyOf(name: string): string {
  return digest(name).slice(0, 12);
}

/** An `IssueView` never changes, so what is worked out from it is kept for as long as it is. */
export function perTask<Value>(compute: (task: IssueView) => Value): (task: IssueView) => Value {
  const known = new WeakMap<IssueView, Value>();
  return (task) => {
    if (!known.has(task)) known.set(task, compute(task));
    return known.get(task) as Value;
  };
}

/** What a job last said of itself. */
export function progressOf({ issue, folded }: IssueView, job: Job): MarkerEvent | null {
  const own = commentsOf(issue).filter(
    ({ actor, body }) =>
      [ACTIONS_BOT, folded.policy.app].some((bot) => sameActor(actor, bot)) && body.includes(job.id),
  );
  const markers = own.map((comment) => markerAt(issue, comment, "progress"));
  return (
    markers.findLast(
      (event) => event?.marker.attributes.job === job.id && event.origin.edited !== "by-another",
    ) ?? null
  );
}

export function reportsOf(task: IssueView, jobs: readonly Job[]): HiddenProgress[] {
  return jobs.flatMap((job) => hiddenProgress(progressOf(task, job)?.marker.body ?? "") ?? []);
}

/** With none running, a report shows the last cell that ran. */
export function runningIn({ cells, running }: HiddenProgress): string[] {
  return running ? cells.map(({ title }) => title) : [];
}

/** The run's table, or until it has one, that of its jobs' last reports. */
export const tableOf = perTask(({ folded: { issue, state, policy } }): ResultsTable | NoTable | null => {
  return jobResults(issue, state, policy.facts)?.table() ?? tableSoFar(issue, state);
});

const plannedCells = perTask(({ folded: { state } }): PlannedCell[] => {
  const spec = approvedSpec(state);
  return spec ? cellsOf(spec, state.run.picks) : [];
});

const droppedOf = perTask((task): Map<string, string> => {
  const planned = plannedCells(task);
  const reasons = droppedCells(task.folded.state.run.drops, planned);
  return new Map(
    planned.flatMap(({ index, title }) => (reasons.has(index) ? [[title, reasons.get(index) ?? ""]] : [])),
  );
});

export interface Failures {
  readonly titles: readonly string[];
  /** How many more a running job has, and did not name. */
  readonly unnamed: number;
  /** False where they were only stopped, as by the budget. */
  readonly haveFailed: boolean;
}

/** The cells that stand in the run's way, and have not been given up. */
export const failuresOf = perTask((task): Failures => {
  const { issue, state } = task.folded;
  const live = liveJobs(state);
  const reports = reportsOf(task, live);
  const indexes = live.length > 0 || state.attempt.results ? [] : state.run.failedCells;
  const named = [...reports.flatMap(({ failedCells }) => failedCells), ...titlesOf(state, indexes)];
  const failed =
    indexes.length > 0
      ? failedCellsOf(
          issue,
          state.jobs.slice(state.run.firstJob).map(({ id }) => id),
        )
      : [];
  return {
    titles: named.filter((title) => !droppedOf(task).has(title)),
    unnamed: reports.reduce((sum, report) => sum + report.failed - report.failedCells.length, 0),
    haveFailed: indexes.every((index) => failed.includes(index)),
  };
});

/** By their keys. */
export const knownCells = perTask((task): ReadonlyMap<string, KnownCell> => {
  const { state } = task.folded;
  if (task.basis !== "records" || state.jobs.length === 0) return new Map();
  const table = tableOf(task);
  const rows: readonly KnownCell[] =
    typeof table === "object" && table
      ? table.cells
      : plannedCells(task).map(({ title, stage, parameters }) => ({
          ...{ name: title, stage: state.plan?.spec?.stages ? stage : null, parameters },
          ...{ commit: null, state: "no report yet", metrics: {} },
        }));
  const live = liveJobs(state);
  const running = new Set(reportsOf(task, live).flatMap(runningIn));
  const failures = failuresOf(task);
  const failed = new Set(failures.haveFailed ? failures.titles : []);
  const atPresent = (row: KnownCell): KnownCell => {
    if (state.attempt.results || row.state === "finished" || row.state === "pruned") return row;
    const dropped = droppedOf(task).get(row.name);
    if (dropped !== undefined) return { ...row, state: "dropped", reason: dropped };
    if (failed.has(row.name)) return { ...row, state: "failed" };
    // What an earlier job said of it no longer holds.
    return live.length > 0
      ? { ...row, state: running.has(row.name) ? "running" : "no report yet", reason: undefined }
      : row;
  };
  // Until the winners are picked, a stage that takes them has only their places.
  const real = rows.filter(({ parameters }) => !Object.hasOwn(parameters, RANK));
  return new Map(real.map((row) => [keyOf(row.name), atPresent(row)]));
});
