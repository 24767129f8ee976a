import { CURVE_PROBLEMS } from "../../dashboard/model/reports.ts";
import { asCsv, cellRows, metricsOf } from "../../messages/results/csv.ts";
import { type ResultsTable, type Row, valueIn } from "../../protocol/results/table.ts";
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

const METRICS_SHOWN = 6;

export async function results(target: string, options: Options): Promise<void> {
  const read = await readIssueResults(target, options);
  if (!read.complete)
    console.error("epm: The run has not ended with verified files, so these results may change.");
  if (read.curves.some(({ leftOut }) => leftOut > 0)) console.error(`epm: ${CURVE_PROBLEMS.tooMany}`);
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

function curveRows({ curves }: IssueResults): unknown[][] {
  const rows = curves.flatMap(({ name, curves: own }) =>
    Object.entries(own).flatMap(([metric, { axis, points }]) =>
      points.map(([x, y]) => [name, metric, axis, x, y]),
    ),
  );
  return [["name", "metric", "axis", "x", "y"], ...rows];
}

/** A pruned cell's last value stands apart from the metrics, since it is no result. */
function stateOf({ state, pruned, reusedFrom }: Row): string {
  const last = pruned && (typeof pruned.value === "number" ? rounded(pruned.value) : pruned.value);
  return `${state}${pruned ? ` at step ${pruned.step} (${pruned.metric} ${last})` : ""}${reusedFrom ? ` in #${reusedFrom}` : ""}`;
}

function lines(table: ResultsTable): string[] {
  const metrics = metricsOf(table);
  const shown = metrics.slice(0, METRICS_SHOWN);
  const body = table.cells.map((cell) => [
    cell.name,
    stateOf(cell),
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
