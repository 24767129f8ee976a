import { failedCellsOf } from "../../pipeline/results/job-results.ts";
import { titlesOf } from "../../pipeline/runs/drops.ts";
import { approvedSpec } from "../../pipeline/runs/jobs.ts";
import type { Job } from "../../pipeline/state/state.ts";
import { liveJobs } from "../../pipeline/state/state-queries.ts";
import type { ResultsTable, Row } from "../../protocol/results/table.ts";
import { type HiddenProgress, hiddenProgress } from "../../protocol/runs/hidden-progress.ts";
import { RANK } from "../../protocol/search/winners.ts";
import { droppedCells } from "../../protocol/spec/cell-selection.ts";
import { cellsOf, type PlannedCell } from "../../protocol/spec/stages.ts";
import { digest } from "../../protocol/text/digest.ts";
import { type IssueView, perTask } from "./issue-view.ts";
import { progressOf, tableOfRun } from "./reports.ts";

/** A cell as the newest report has it. */
export interface KnownCell extends Omit<Row, "state"> {
  readonly state: Row["state"] | "running" | "no report yet";
}

/** A cell's name can be long, and hold anything. This goes in addresses and file names. */
export function keyOf(name: string): string {
  return digest(name).slice(0, 12);
}

export function reportsOf(task: IssueView, jobs: readonly Job[]): HiddenProgress[] {
  return jobs.flatMap((job) => hiddenProgress(progressOf(task.folded, job)?.marker.body ?? "") ?? []);
}

/** With none running, a report shows the last cell that ran. */
export function runningIn({ cells, running }: HiddenProgress): string[] {
  return running ? cells.map(({ title }) => title) : [];
}

export const tableOrWhyNot = perTask(({ folded }) => tableOfRun(folded));

/** Null if there is none, or it cannot be read. */
export function tableOf(task: IssueView): ResultsTable | null {
  const table = tableOrWhyNot(task);
  return typeof table === "object" ? table : null;
}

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
  const rows: readonly KnownCell[] =
    tableOf(task)?.cells ??
    plannedCells(task).map(({ title, stage, parameters }) => ({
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
