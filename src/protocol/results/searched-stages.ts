import { findMetric } from "../metrics/find-metric.ts";
import { isFinished, type ResultsTable, type Row } from "./table.ts";

/**
 * The stages whose winners a later stage ran again; with `metric`, only where it measured that. A search's winner
 * flatters itself, so these have no say, unless the spec's `compare` is about one.
 */
export function searchedStages(table: ResultsTable, metric?: string): Set<string | null> {
  const confirms = (cell: Row): boolean =>
    isFinished(cell) && (metric === undefined || findMetric(Object.keys(cell.metrics), metric) !== undefined);
  return new Set(
    Object.entries(table.from ?? {}).flatMap(([stage, source]) =>
      source !== table.comparison?.stage && table.cells.some((cell) => cell.stage === stage && confirms(cell))
        ? source
        : [],
    ),
  );
}
