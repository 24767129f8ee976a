import type { MetricValue } from "../metrics/values.ts";
import { type CellMetrics, valueIn } from "./table.ts";

export interface Agreement {
  readonly name: string;
  readonly stored: MetricValue | null;
  readonly rerun: MetricValue | null;
  readonly agrees: boolean;
}

/** Two runs of one cell, metric by metric. `tolerance` is relative. A metric that only one has does not agree. */
export function compareMetrics(
  before: CellMetrics,
  after: CellMetrics,
  tolerance: number,
  names: readonly string[] = [...new Set([...Object.keys(before), ...Object.keys(after)])],
): Agreement[] {
  return names.map((name) => {
    const [stored = null, rerun = null] = [before, after].map((metrics) => valueIn({ metrics }, name));
    const agrees =
      typeof stored === "number" && typeof rerun === "number"
        ? Math.abs(stored - rerun) <= tolerance * Math.max(Math.abs(stored), Math.abs(rerun))
        : stored === rerun;
    return { name, stored, rerun, agrees };
  });
}
