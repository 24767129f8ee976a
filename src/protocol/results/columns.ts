import { isNonFinite, type MetricValue } from "../metrics/values.ts";
import { subjectOf } from "../spec/stages.ts";
import { isFinished, type ResultsTable, type Row, stagesIn } from "./table.ts";

/** The order in which metrics are shown. An echo repeats a parameter, as scripts do with their settings. */
const ROLES = ["judged", "measured", "echo", "text", "constant"] as const;

export interface Column {
  readonly metric: string;
  readonly role: (typeof ROLES)[number];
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

export function byRole(a: Column, b: Column): number {
  return ROLES.indexOf(a.role) - ROLES.indexOf(b.role);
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
  const roleOf = (metric: string, { varies, count, isNumeric, isEcho }: Seen): Column["role"] => {
    if (judged.includes(metric)) return "judged";
    if (cells.length > 1 && !varies && count === cells.length) return "constant";
    if (!isNumeric) return "text";
    return isEcho ? "echo" : "measured";
  };
  const columns = [...new Set([...judged, ...seen.keys()])].flatMap((metric) => {
    const one = seen.get(metric);
    return one ? { metric, role: roleOf(metric, one), isNumeric: one.isNumeric, finite: one.finite } : [];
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
