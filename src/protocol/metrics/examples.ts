import { momentsOf } from "../statistics/moments.ts";
import { readRows } from "../statistics/rows.ts";
import { csvValue } from "./csv.ts";
import { type Metrics, type MetricValue, noMetrics, quoted } from "./values.ts";

/** The rows of a file that has one for each example. */
export type Examples = readonly ReadonlyMap<string, string>[];

export function mayHoldRows(path: string): boolean {
  return /\.(?:jsonl?|ndjson|[ct]sv)$/i.test(path);
}

/** Null unless the file is a table with the column `unit`. */
export function readExamples(file: string, text: string, unit: string): Examples | null {
  const read = text.includes(unit.split(".").at(-1) ?? "") ? readRows(file, text) : null;
  const rows = read?.ok ? read.value.rows.map(({ fields }) => fields) : [];
  return rows.some((row) => row.has(unit)) ? rows : null;
}

/** The mean of each column that has a number in any row. It is NaN unless every row has one. */
export function meansOf(rows: Examples, unit: string): Metrics {
  const metrics = noMetrics();
  for (const name of new Set(rows.flatMap((row) => [...row.keys()]))) {
    const numbers = rows.map((row) => csvValue(row.get(name))).filter((value) => typeof value === "number");
    const mean: MetricValue = numbers.length === rows.length ? momentsOf(numbers).mean : "NaN";
    if (name !== unit && numbers.length > 0) metrics.values.set(name, mean);
  }
  return metrics;
}

/** Each example's value, which is NaN where it has none, or the reason why they cannot be told apart. */
export function valuesByExample(rows: Examples, unit: string, metric: string): Map<string, number> | string {
  const values = new Map<string, number>();
  for (const row of rows) {
    const [id, value] = [row.get(unit), csvValue(row.get(metric))];
    if (id === undefined) return `a row with no ${quoted(unit)}`;
    if (values.has(id)) return `two rows with one ${quoted(unit)}`;
    values.set(id, typeof value === "number" ? value : Number.NaN);
  }
  return values;
}
