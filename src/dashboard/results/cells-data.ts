import { NO_TABLE } from "../../messages/results/result-lines.ts";
import { type Arm, isSeed } from "../../protocol/results/arms.ts";
import { byInterest, goalOf } from "../../protocol/results/columns.ts";
import { distinctLabels, parameterLabels } from "../../protocol/results/labels.ts";
import { armMeans, rank } from "../../protocol/results/rankings.ts";
import { searchedStages } from "../../protocol/results/searched-stages.ts";
import type { StageData as Stage } from "../../protocol/results/stage-view.ts";
import { stagesOfTable } from "../../protocol/results/summarize.ts";
import { type ResultsTable, type Row, valueIn } from "../../protocol/results/table.ts";
import { type KnownCell, keyOf, knownCells, tableOf, tableOrWhyNot } from "../model/cells.ts";
import { type IssueView, perTask } from "../model/issue-view.ts";
import type { CellsData, ColumnData, RowData, StageData } from "./formats.ts";

const LONGEST_LABEL = 24;

/** Each with its arms from the best to the worst, as the summary has them. */
export const stagesOfTask = perTask((task): Stage[] => {
  const table = tableOf(task);
  return table ? stagesOfTable(table) : [];
});

export function prunedIn(task: IssueView, { name }: Stage): Row[] {
  return tableOf(task)?.cells.filter(({ stage, state }) => stage === name && state === "pruned") ?? [];
}

export function cellsData(task: IssueView): CellsData {
  const table = tableOrWhyNot(task);
  if (typeof table !== "object" || !table)
    return { stages: [], hasCurves: false, problem: NO_TABLE[table ?? "gone"] };
  const isWhole = task.folded.state.attempt.results !== null;
  const stages = stagesOfTask(task).map((stage) => stageData(task, table, stage, isWhole));
  const searched = searchedStages(table);
  const weight = ({ name, rows }: StageData): number =>
    name === table.comparison?.stage ? Number.MAX_VALUE : searched.has(name) ? 0 : rows.length;
  return { stages: stages.toSorted((a, b) => weight(b) - weight(a)), hasCurves: table.curves !== undefined };
}

function stageData(task: IssueView, table: ResultsTable, stage: Stage, isWhole: boolean): StageData {
  const rows = table.cells.filter((cell) => cell.stage === stage.name);
  const armOf = new Map(stage.arms.flatMap((arm, index) => arm.cells.map((cell) => [cell, index] as const)));
  const ownLines = new Map(prunedIn(task, stage).map((cell, at) => [cell, stage.arms.length + at]));
  const lineOf = (row: Row): number | null => (row.state === "finished" ? armOf : ownLines).get(row) ?? null;
  const [first] = stage.columns.filter(({ finite }) => finite > 0).sort(byInterest);
  const lead = first ? { metric: first.metric, goal: goalOf(table, first.metric) } : null;
  const metrics = stage.columns.map(({ metric, isNumeric, varies }): ColumnData => {
    const values = rows.map((row) => (row.state === "finished" ? (valueIn(row, metric) ?? null) : null));
    const isEverywhere = stage.cells.every((cell) => valueIn(cell, metric) !== undefined);
    return {
      name: metric,
      kind: "metric",
      isNumeric,
      isConstant: !varies && isEverywhere && metric !== lead?.metric,
      values,
    };
  });
  return {
    name: stage.name,
    lead,
    // Half a run has no winner.
    best: isWhole && lead ? bestOf(table, stage, lead) : null,
    arms: stage.arms.map(({ parameters }) => parameters).map(parameterLabels(stage.arms)),
    rows: rows.map((row) => rowData(task, row, armOf.get(row) ?? null, lineOf(row))),
    columns: [...parameterColumns(rows), ...metrics],
  };
}

function rowData(task: IssueView, row: Row, arm: number | null, line: number | null): RowData {
  const key = keyOf(row.name);
  const cell = knownCells(task).get(key) ?? row;
  const note = notesOf(cell).join(" ");
  return {
    name: row.name,
    key,
    state: cell.state,
    arm,
    line,
    ...(note && { note }),
    ...(row.pruned && { last: row.pruned }),
  };
}

export function notesOf({ reason, kept, commit, reusedFrom }: KnownCell): string[] {
  const origin = reusedFrom
    ? `Reused from #${reusedFrom}.`
    : kept && `Kept from an earlier job, at ${commit?.slice(0, 7)}.`;
  return [reason, origin].flatMap((note) => note || []);
}

function parameterColumns(rows: readonly Row[]): ColumnData[] {
  return [...new Set(rows.flatMap(({ parameters }) => Object.keys(parameters)))].map((name) => {
    const values = rows.map(({ parameters }) =>
      Object.hasOwn(parameters, name) ? (parameters[name] ?? null) : null,
    );
    const distinct = [...new Set(values)];
    const given = distinct.filter((value) => value !== null);
    const isNumeric = given.every((value) => value.trim() !== "" && Number.isFinite(Number(value)));
    const label = distinctLabels(isNumeric ? [] : given, LONGEST_LABEL);
    return {
      ...{ name, kind: isSeed(name) ? "seed" : "parameter", isNumeric, values },
      isConstant: distinct.length === 1,
      ...(!isNumeric && { labels: given.map((value) => [value, label(value)] as const) }),
    };
  });
}

/** Only a comparison can call an arm the best. Any other lead may be noise. */
function bestOf(
  { comparison }: ResultsTable,
  { name, arms }: Stage,
  { metric, goal }: NonNullable<StageData["lead"]>,
): StageData["best"] {
  const isCompared = comparison?.stage === name && comparison.problem === undefined;
  const matching = (wanted: Row["parameters"]): number[] =>
    arms.flatMap((arm: Arm, index) =>
      Object.entries(wanted).every(
        ([key, value]) => (arm.parameters[key] ?? (key === "stage" && name)) === value,
      )
        ? index
        : [],
    );
  if (isCompared && comparison.best) {
    const why = comparison.bestBeatsAll
      ? "It won the comparison."
      : "It beats the baseline, but not clearly every other arm.";
    return { arms: matching(comparison.best), word: "best", why };
  }
  const { whole, extremes } = rank(armMeans(arms, metric, (arm) => arm.name));
  const end = goal === "max" ? "highest" : "lowest";
  const tied = (extremes?.[end].ties ?? 0) + 1;
  if (!extremes || tied >= whole) return null;
  const why = `It has the ${end} mean ${metric}. ${isCompared ? "The comparison names no winner" : "That is untested"}, so the lead may be noise.`;
  return { arms: Array.from({ length: tied }, (_, index) => index), word: end, why };
}
