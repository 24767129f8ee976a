import { closest } from "fastest-levenshtein";
import * as z from "zod";
import { meets } from "../spec/criteria.ts";
import { comparisonField, subjectOf } from "../spec/stages.ts";
import { type Comparison, fieldOf } from "../statistics/comparison.ts";
import { searchedStages } from "./searched-stages.ts";
import { isFinished, isPruned, type ResultsTable, type Row, stagesIn, valueIn } from "./table.ts";

export const judgementSchema = z.object({
  metric: z.string(),
  rule: z.string(),
  /** These three count the cells that finished. One with no finite value is missing, and does not meet the rule. */
  met: z.number(),
  missing: z.number(),
  of: z.number(),
  /** Cells that were not judged, since they did not finish. A pruned one is not among them. */
  unfinished: z.number().optional(),
  /** Where a cell has no such metric, the most similar one that it has. */
  nearest: z.string().optional(),
  /** For a rule on the comparison, which counts as one cell: the figure that was judged, if there is one. */
  figure: z.number().nullable().optional(),
});

export type Judgement = z.output<typeof judgementSchema>;

export function isMet({ met, of }: Judgement): boolean {
  return of > 0 && met === of;
}

export function judge(metric: string, rule: string, cells: readonly Row[]): Judgement {
  const finished = cells.filter(isFinished);
  const values = finished.map((cell) => valueIn(cell, metric)).filter((value) => typeof value === "number");
  const lacking = finished.find((cell) => valueIn(cell, metric) === undefined);
  const nearest = lacking && nearestMetric(metric, lacking);
  return {
    metric,
    rule,
    met: values.filter((value) => meets(value, rule)).length,
    missing: finished.length - values.length,
    of: finished.length,
    unfinished: cells.filter((cell) => !isFinished(cell) && !isPruned(cell)).length,
    ...(nearest !== undefined && { nearest }),
  };
}

/** Null unless `key` names a figure of the comparison. */
export function judgeComparison(
  key: string,
  rule: string,
  comparison: Comparison | undefined,
): Judgement | null {
  const field = comparisonField({ compare: comparison }, key);
  if (!comparison || field === null) return null;
  const figure = fieldOf(comparison, field);
  const met = Number(figure !== null && meets(figure, rule));
  return { metric: key, rule, met, missing: Number(figure === null), of: 1, figure };
}

/** Judges the cells of the stage that a key names; without one, those of every stage that reports the metric. */
export function judgeCriteria(table: ResultsTable): Judgement[] {
  const stages = stagesIn(table);
  return Object.entries(table.criteria).map(([key, rule]) => {
    const compared = judgeComparison(key, rule, table.comparison);
    if (compared) return compared;
    const { stage, metric } = subjectOf(key, stages);
    const searched = searchedStages(table, metric);
    const reporting = table.cells.filter(
      (cell) => !searched.has(cell.stage) && valueIn(cell, metric) !== undefined,
    );
    const judged = new Set(stage ? [stage] : reporting.map((cell) => cell.stage));
    const cells = table.cells.filter((cell) => judged.size === 0 || judged.has(cell.stage));
    return { ...judge(metric, rule, cells), metric: key };
  });
}

/** `results.accuracy` is nearer to `accuracy` than any short name, however many letters it adds. */
export function nearestMetric(wanted: string, { metrics }: Row): string | undefined {
  const names = Object.keys(metrics).filter((name) => typeof metrics[name] === "number");
  const letters = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const own = letters(wanted);
  const related = names.filter((name) => letters(name).includes(own) || own.includes(letters(name)));
  return names.length > 0 ? closest(wanted, related.length > 0 ? related : names) : undefined;
}
