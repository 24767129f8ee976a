import { findMetric } from "../../protocol/metrics/find-metric.ts";
import { type Arm, armsOf, valuesOf } from "../../protocol/results/arms.ts";
import { nearestMetric } from "../../protocol/results/judge.ts";
import { bestFirst } from "../../protocol/results/rankings.ts";
import { isFinished, type ResultsTable, type Row } from "../../protocol/results/table.ts";
import type { From } from "../../protocol/search/winners.ts";
import { type PlannedCell, subjectOf } from "../../protocol/spec/stages.ts";

export interface Winners {
  /** Of one cell of each, the best first. */
  readonly indexes: number[];
  /** Why there are none, or what is odd about them. */
  readonly remark: string | null;
}

/** `cells` are the table's. An arm that lost seeds is taken only where the whole ones are too few. */
export function pickWinners(table: ResultsTable, cells: readonly PlannedCell[], from: From): Winners {
  const arms = armsOf(table).filter(({ stage }) => stage === from.stage);
  const finished = arms.flatMap((arm) => arm.cells.filter(isFinished));
  const wanted = subjectOf(from.metric, [from.stage]).metric;
  const metric =
    findMetric(new Set(finished.flatMap(({ metrics }) => Object.keys(metrics))), wanted) ?? wanted;
  const scored = arms.filter((arm) => valuesOf(arm, metric).length > 0);
  const whole = scored.filter((arm) => valuesOf(arm, metric).length === arm.cells.length);
  const partial = scored
    .filter((arm) => valuesOf(arm, metric).length < arm.cells.length)
    .map((arm) => ({
      ...arm,
      cells: arm.cells.filter((cell) => valuesOf({ ...arm, cells: [cell] }, metric).length > 0),
    }));
  const winners = [whole, partial].flatMap((some) => bestFirst(some, metric, from.goal)).slice(0, from.best);
  const indexOf = new Map(table.cells.map((row, at) => [row, cells[at]?.index]));
  const indexes = winners.flatMap(({ cells: [first] }) => (first && indexOf.get(first)) ?? []);
  const nearest = finished[0] && nearestMetric(metric, finished[0]);
  const overlooked = prunedAhead(table, winners.at(-1), metric, from);
  const remarks = [
    winners.length === 0 &&
      `No finished cell of \`${from.stage}\` has a number for \`${metric}\`.${nearest ? ` The nearest metric is \`${nearest}\`.` : ""}`,
    winners.length < Math.min(from.best, cells.filter(({ stage }) => stage === from.stage).length) &&
      `The best ${from.best} arms of \`${from.stage}\` were asked for, and only ${winners.length} finished with a number for \`${metric}\`.`,
    winners.length > whole.length &&
      `Of the arms taken from \`${from.stage}\`, ${winners.length - whole.length} had lost seeds, and were ranked by the others.`,
    overlooked !== undefined &&
      `When \`${overlooked.name}\` was pruned, its \`${metric}\` was already better than that of the last arm taken from \`${from.stage}\`. So the lower places may have gone to others than the best. A higher \`keep\` lets more finish.`,
  ];
  return { indexes, remark: remarks.find((remark) => remark !== false) ?? null };
}

/** Pruning guards the first place better than the later ones. */
function prunedAhead(
  { cells }: ResultsTable,
  last: Arm | undefined,
  metric: string,
  { stage, goal }: From,
): Row | undefined {
  const sign = goal === "max" ? 1 : -1;
  const bar = Math.max(...(last ? valuesOf(last, metric) : [sign * Infinity]).map((value) => sign * value));
  return cells.find(
    (cell) =>
      cell.stage === stage &&
      typeof cell.pruned?.value === "number" &&
      findMetric([metric], cell.pruned.metric) !== undefined &&
      sign * cell.pruned.value > bar,
  );
}
