import { findMetric } from "../metrics/find-metric.ts";
import { quoted } from "../metrics/values.ts";
import type { PlannedQuestion } from "../spec/question.ts";
import { matchingArms } from "../statistics/baselines.ts";
import { compare } from "../statistics/compare.ts";
import type { Comparison, Observation } from "../statistics/comparison.ts";
import { testOf } from "../statistics/comparison.ts";
import { nearestMetric } from "./judge.ts";
import { howLost } from "./rankings.ts";
import { isFinished, type Row, valueIn } from "./table.ts";

/** A cell, with each example's value where the question has a `unit`, or the reason why it has none. */
export interface ComparedCell extends Row {
  readonly examples?: ReadonlyMap<string, number> | string;
}

/** The cells of another stage or issue that are the baseline, with that place among their parameters. */
export function baselineCells<Cell extends Row>(cells: readonly Cell[], question: PlannedQuestion): Cell[] {
  const { baselineStage, baselineIssue, baseline = {} } = question;
  const inStage = cells.filter(({ stage }) => baselineStage === null || stage === baselineStage);
  const metric = metricAmong(inStage, question.metric);
  const reporting = new Set(
    inStage.filter((cell) => valueIn(cell, metric) !== undefined).map(({ stage }) => stage),
  );
  const placed = inStage
    .filter(({ stage }) => reporting.size === 0 || reporting.has(stage))
    .map((cell) => ({
      ...cell,
      parameters: {
        ...(baselineIssue !== null && { issue: String(baselineIssue) }),
        ...(cell.stage !== null && (baselineStage !== null || reporting.size !== 1) && { stage: cell.stage }),
        ...cell.parameters,
      },
    }));
  return matchingArms(placed, baseline);
}

/** Always gives a comparison: one that cannot be made holds its problem. */
export function compareCells(cells: readonly ComparedCell[], question: PlannedQuestion): Comparison {
  const metric = metricAmong(cells, question.metric);
  const observations = cells.map((cell): Observation => {
    const { parameters, examples } = cell;
    if (isFinished(cell) && examples !== undefined)
      return typeof examples === "string"
        ? { parameters, value: examples }
        : { parameters, value: 0, examples };
    return { parameters, value: howLost(cell, metric) ?? (valueIn(cell, metric) as number) };
  });
  const finished = cells.find(isFinished);
  if (finished && observations.every(({ value }) => typeof value === "string")) {
    const nearest = valueIn(finished, metric) === undefined ? nearestMetric(metric, finished) : undefined;
    const hint = nearest === undefined ? "" : ` The nearest metric is ${quoted(nearest)}.`;
    const cause = typeof finished.examples === "string" ? ` The first has ${finished.examples}.` : hint;
    return notCompared(question, `No cell of the compared stage has a number for ${quoted(metric)}.${cause}`);
  }
  const compared = compare(observations, { ...question, metric });
  return compared.ok ? compared.value : notCompared(question, compared.problem);
}

export function notCompared(question: PlannedQuestion, problem: string): Comparison {
  const { metric, goal } = question;
  const test = testOf(question);
  return { metric, goal, test, best: null, bestBeatsAll: false, arms: [], notes: [], postHoc: [], problem };
}

function metricAmong(cells: readonly Row[], wanted: string): string {
  if (cells.some((cell) => valueIn(cell, wanted) !== undefined)) return wanted;
  return findMetric(new Set(cells.flatMap(({ metrics }) => Object.keys(metrics))), wanted) ?? wanted;
}
