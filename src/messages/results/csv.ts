import Papa from "papaparse";
import { columnsOf } from "../../protocol/results/columns.ts";
import { type ResultsTable, valueIn } from "../../protocol/results/table.ts";

const OWN_COLUMNS = ["name", "stage", "commit", "state"] as const;
/** What a spreadsheet would run. A negative number is not among it. */
const FORMULA = /^(?![-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$|-Infinity$)\s*[-+=@]|^[\t\r]/i;

export function asCsv(rows: unknown[][]): string {
  return Papa.unparse(rows, { escapeFormulae: FORMULA, newline: "\n" });
}

export function metricsOf(table: ResultsTable): string[] {
  const stages = [...new Set(table.cells.map(({ stage }) => stage))];
  return [
    ...new Set(stages.toReversed().flatMap((stage) => columnsOf(table, stage).map(({ metric }) => metric))),
  ];
}

/** A name that an earlier column has gets a prefix, so that no column hides another. */
export function cellRows(table: ResultsTable): unknown[][] {
  const parameters = [...new Set(table.cells.flatMap((cell) => Object.keys(cell.parameters)))];
  const metrics = metricsOf(table);
  const header = new Set<string>(OWN_COLUMNS);
  const add = (name: string, prefix: string): unknown =>
    header.has(name) ? add(prefix + name, prefix) : header.add(name);
  for (const name of parameters) add(name, "parameters.");
  for (const name of metrics) add(name, "metrics.");
  const rows = table.cells.map((cell) => [
    ...OWN_COLUMNS.map((key) => cell[key]),
    ...parameters.map((name) => valueIn({ metrics: cell.parameters }, name)),
    ...metrics.map((name) => valueIn(cell, name)),
  ]);
  return [[...header], ...rows];
}
