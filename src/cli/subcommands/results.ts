import Papa from "papaparse";
import { columnsOf } from "../../protocol/results/columns.ts";
import { type ResultsTable, valueIn } from "../../protocol/results/table.ts";
import { answerOf } from "../../protocol/statistics/answer.ts";
import { rounded } from "../../protocol/statistics/rounding.ts";
import { type IssueResults, readIssueResults } from "../issue-results.ts";
import type { RemoteOptions } from "../remote.ts";
import { aligned, answerLines } from "../tables.ts";

interface Options extends RemoteOptions {
  readonly json?: boolean;
  readonly csv?: boolean;
  readonly curves?: boolean;
}

const OWN_COLUMNS = ["name", "stage", "commit", "state"] as const;
const METRICS_SHOWN = 6;
/** What a spreadsheet would run. A negative number is not among it. */
const FORMULA = /^(?![-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$|-Infinity$)\s*[-+=@]|^[\t\r]/i;

export async function results(target: string, options: Options): Promise<void> {
  const read = await readIssueResults(target, options);
  if (!read.complete)
    console.error("epm: The run has not ended with verified files, so these results may change.");
  if (read.curves.some(({ leftOut }) => leftOut > 0))
    console.error(
      "epm: The run has too many curves to gather them all. Each cell's are in the store, in .epm-curves.json.",
    );
  if (options.json) console.log(JSON.stringify(asJson(read, options)));
  else if (options.curves) console.log(asCsv(curveRows(read)));
  else console.log(options.csv ? asCsv(cellRows(read.table)) : lines(read.table).join("\n"));
}

function asJson({ issue, table, complete, curves }: IssueResults, options: Options): object {
  const byName = new Map(curves.map((cell) => [cell.name, cell.curves]));
  const cells = options.curves
    ? table.cells.map((cell) => ({ ...cell, curves: byName.get(cell.name) ?? {} }))
    : table.cells;
  return { issue, complete, cells, comparison: table.comparison ?? null, warnings: table.warnings ?? [] };
}

function asCsv(rows: unknown[][]): string {
  return Papa.unparse(rows, { escapeFormulae: FORMULA, newline: "\n" });
}

function metricsOf(table: ResultsTable): string[] {
  const stages = [...new Set(table.cells.map(({ stage }) => stage))];
  return [
    ...new Set(stages.toReversed().flatMap((stage) => columnsOf(table, stage).map(({ metric }) => metric))),
  ];
}

/** A name that an earlier column has gets a prefix, so that no column hides another. */
function cellRows(table: ResultsTable): unknown[][] {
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

function curveRows({ curves }: IssueResults): unknown[][] {
  const rows = curves.flatMap(({ name, curves: own }) =>
    Object.entries(own).flatMap(([metric, { axis, points }]) =>
      points.map(([x, y]) => [name, metric, axis, x, y]),
    ),
  );
  return [["name", "metric", "axis", "x", "y"], ...rows];
}

function lines(table: ResultsTable): string[] {
  const metrics = metricsOf(table);
  const shown = metrics.slice(0, METRICS_SHOWN);
  const body = table.cells.map((cell) => [
    cell.name,
    cell.state,
    ...shown.map((name) => {
      const value = valueIn(cell, name) ?? "";
      return typeof value === "number" ? rounded(value) : value;
    }),
  ]);
  return [
    ...(table.comparison ? [...answerLines(answerOf(table.comparison)), ""] : []),
    ...aligned(["cell", "state", ...shown], body),
    ...(shown.length < metrics.length
      ? ["", `This shows ${shown.length} of ${metrics.length} metrics. --csv and --json have them all.`]
      : []),
  ];
}
