import { csvValue, eachCsvRow } from "./csv.ts";
import { axisRank, type Best, Series } from "./series.ts";
import { type Metrics, type MetricValue, Unreadable } from "./values.ts";

/** A CSV file is a series. One with the columns `metric` and `value` has a metric in each row. */
export function readTable(text: string, best: Best): Metrics {
  const series = new Series(best);
  const notes = eachCsvRow(text, ({ fields }) => {
    const row = new Map<string, MetricValue>();
    for (const [name, field] of widened(fields)) {
      const value = csvValue(field);
      if (value !== undefined) row.set(name, value);
    }
    series.add(row);
  });
  const metrics = series.metrics();
  if (metrics.values.size === 0)
    throw new Unreadable(
      "The table has no rows under its header.",
      "Check that the script logged something.",
    );
  return { ...metrics, notes: [...notes, ...metrics.notes] };
}

function widened(fields: ReadonlyMap<string, string>): Iterable<readonly [string, string | undefined]> {
  const names = [...fields.keys()];
  const label = names.find((name) => /^(?:metric|name|key|tag)$/i.test(name));
  if (label === undefined) return fields;
  const value = names.find((name) => /^value$/i.test(name));
  const rest = [...fields].filter(([name]) => name !== label && name !== value);
  if (rest.some(([name]) => axisRank(name) === null)) return fields;
  return [...rest, [fields.get(label) ?? label, fields.get(value ?? "")]];
}
