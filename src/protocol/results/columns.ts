import { isNonFinite, type MetricValue } from "../metrics/values.ts";
import { subjectOf } from "../spec/stages.ts";
import { isFinished, type ResultsTable, type Row, stagesIn } from "./table.ts";

/** The order in which metrics are shown. An echo repeats a parameter, as scripts do with their settings. */
const ROLES = [
  ...["compared", "judged", "mentioned", "score", "measured"],
  ...["bookkeeping", "echo", "text", "constant"],
] as const;

/** Usual names, in the order in which they make a headline. They only decide what is shown first. */
const SCORES = [
  /(?:^|[^a-z])(?:acc|accuracy|f1|auc|auroc|bleu|rouge|exact_match|reward|score|wer|cer|perplexity|ppl)(?![a-z])/i,
  /(?:eval|val|test)[a-z]*.loss/i,
  /loss|error|mse|mae/i,
  /^(?:results?|metrics)\./i,
];
const BOOKKEEPING =
  /(?:^|[._/ -])(?:epochs?|steps?|iter|iteration|seed|lr|learning_rate|runtime|time|seconds?|elapsed|flos|samples|stderr|version|percentage|date|temperature|top_p)(?![a-z])|(?:^|\.)(?:(?:configs?|args|hparams|settings|versions|n-shot|higher_is_better)\.|(?:n|num|max)_[^.]*$)/i;
export const LOWER_IS_BETTER = /loss|error|perplexity|(?:^|[^a-z])(?:ppl|wer|cer|r?mse|mae|nll)(?![a-z])/i;

export interface Column {
  readonly metric: string;
  readonly role: (typeof ROLES)[number];
  readonly varies: boolean;
  /** Some cell has a number for it, if only NaN. */
  readonly isNumeric: boolean;
  /** How many cells have a finite value. */
  readonly finite: number;
}

interface Seen {
  readonly first: MetricValue;
  varies: boolean;
  isEcho: boolean;
  isNumeric: boolean;
  finite: number;
  count: number;
}

function byRole(a: Column, b: Column): number {
  const byScore = a.role === "score" && b.role === "score" ? scoreRank(a.metric) - scoreRank(b.metric) : 0;
  return ROLES.indexOf(a.role) - ROLES.indexOf(b.role) || byScore;
}

function scoreRank(metric: string): number {
  const rank = SCORES.findIndex((pattern) => pattern.test(metric));
  return rank < 0 ? rank : 2 * rank + Number(!/eval|val|test/i.test(metric));
}

export function isJudged({ role }: Column): boolean {
  return role === "compared" || role === "judged";
}

export function isTelling({ role }: Column): boolean {
  return ROLES.indexOf(role) < ROLES.indexOf("bookkeeping");
}

/** For the metric to lead with: a judged one that is the same in every cell tells no arm from another. */
export function byInterest(a: Column, b: Column): number {
  const isDull = ({ role, varies }: Column): number => Number(role !== "compared" && !varies);
  return isDull(a) - isDull(b) || byRole(a, b);
}

/** Which end of a ranking comes first. Without `compare` it is a guess, so the words say "highest" or "lowest". */
export function goalOf({ comparison, criteria, goals = {} }: ResultsTable, metric: string): "max" | "min" {
  if (comparison?.metric === metric) return comparison.goal;
  if (Object.hasOwn(goals, metric)) return goals[metric] ?? "max";
  const rule = Object.entries(criteria).find(([key]) => key === metric || key.endsWith(`.${metric}`))?.[1];
  return (rule && /^[<>]/.test(rule) ? rule.startsWith("<") : LOWER_IS_BETTER.test(metric)) ? "min" : "max";
}

/** A stage's metrics, judged ones first and constants last. */
export function columnsOf(table: ResultsTable, stage: string | null): Column[] {
  const stages = stagesIn(table);
  const judged = [...Object.keys(table.criteria), ...table.gated]
    .map((key) => subjectOf(key, stages))
    .filter((subject) => subject.stage === null || subject.stage === stage)
    .map(({ metric }) => metric);
  const cells = table.cells.filter((cell) => cell.stage === stage && isFinished(cell));
  const seen = survey(cells);
  const mentioned = new Set(table.mentioned);
  const roleOf = (metric: string, { varies, count, isNumeric, isEcho }: Seen): Column["role"] => {
    if (table.comparison?.metric === metric) return "compared";
    if (judged.includes(metric)) return "judged";
    if (cells.length > 1 && !varies && count === cells.length) return "constant";
    if (!isNumeric) return "text";
    if (isEcho) return "echo";
    if (BOOKKEEPING.test(metric)) return "bookkeeping";
    if (mentioned.has(metric)) return "mentioned";
    return scoreRank(metric) < 0 ? "measured" : "score";
  };
  const columns = [...new Set([...judged, ...seen.keys()])].flatMap((metric) => {
    const one = seen.get(metric);
    if (!one) return [];
    const { isNumeric, finite } = one;
    return { metric, role: roleOf(metric, one), varies: one.varies || cells.length === 1, isNumeric, finite };
  });
  return columns.sort(byRole);
}

function survey(cells: readonly Row[]): Map<string, Seen> {
  const seen = new Map<string, Seen>();
  for (const { metrics, parameters } of cells) {
    for (const metric of Object.keys(metrics)) {
      const value = metrics[metric] as MetricValue;
      let one = seen.get(metric);
      if (!one) {
        one = { first: value, varies: false, isEcho: true, isNumeric: false, finite: 0, count: 0 };
        seen.set(metric, one);
      }
      one.count++;
      one.varies ||= value !== one.first;
      one.isEcho &&= Number(parameters[metric.slice(metric.lastIndexOf(".") + 1)]) === value;
      one.isNumeric ||= typeof value === "number" || isNonFinite(value);
      if (typeof value === "number") one.finite++;
    }
  }
  return seen;
}
