import { share } from "../../messages/text/format.ts";
import type { Point, runCurvesSchema } from "../../protocol/metrics/curves.ts";
import type { Arm } from "../../protocol/results/arms.ts";
import { parameterLabels } from "../../protocol/results/labels.ts";
import { type CellCurves, lastPass, valueAt } from "../../protocol/results/overlay.ts";
import { isFinished, type Row } from "../../protocol/results/table.ts";
import { momentsOf } from "../../protocol/statistics/moments.ts";
import { tableOf } from "../model/cells.ts";
import { type IssueView, perTask } from "../model/issue-view.ts";
import { CURVE_PROBLEMS, curvesFileOf } from "../model/reports.ts";
import { prunedIn, stagesOfTask } from "./cells-data.ts";
import { type CurveList, type CurvePoint, LINES_OF_A_FILE, type LineData } from "./formats.ts";

interface RunCurves {
  /** By the cell's name. */
  readonly cells: ReadonlyMap<string, CellCurves>;
  readonly problem?: string;
}

export const curvesOf = perTask((task): RunCurves => {
  const table = tableOf(task);
  if (!table?.curves) return { cells: new Map() };
  const file = curvesFileOf(task.folded, table);
  if (!file) return { cells: new Map(), problem: CURVE_PROBLEMS.gone };
  // It is what the job wrote, by its hash, and checking a million points again would take a second.
  const { cells } = JSON.parse(file.toString()) as ReturnType<typeof runCurvesSchema.parse>;
  return {
    cells: new Map(cells.map(({ name, curves }) => [name, curves])),
    ...(cells.some(({ leftOut }) => leftOut > 0) && { problem: CURVE_PROBLEMS.tooMany }),
  };
});

export const curveList = perTask((task): CurveList => {
  const { cells, problem } = curvesOf(task);
  const found = new Map<string, { metric: string; axis: string; stages: (string | null)[] }>();
  for (const own of stagesOfTask(task)) {
    for (const { name, stage } of [...own.cells, ...prunedIn(task, own)]) {
      for (const [metric, { axis }] of Object.entries(cells.get(name) ?? {})) {
        const key = `${metric}\n${axis}`;
        const known = found.get(key) ?? { metric, axis, stages: [] };
        if (!known.stages.includes(stage)) known.stages.push(stage);
        found.set(key, known);
      }
    }
  }
  return { metrics: [...found.values()], problem };
});

/** Each stage's arms, and then its pruned cells. */
export const linesOfStages = perTask((task) =>
  stagesOfTask(task).map((stage) => {
    const sources = [...stage.arms, ...prunedIn(task, stage)];
    return { stage: stage.name, sources, label: parameterLabels(sources) };
  }),
);

export function curveLines(task: IssueView, index: number, file: number): LineData[] {
  const { metric = "", axis } = curveList(task).metrics[index] ?? {};
  const { cells } = curvesOf(task);
  const pointsOf = ({ name }: Row): Point[] => {
    const curves = cells.get(name) ?? {};
    const curve = Object.hasOwn(curves, metric) ? curves[metric] : undefined;
    return curve && curve.axis === axis ? lastPass(curve.points) : [];
  };
  const first = file * LINES_OF_A_FILE;
  return linesOfStages(task).flatMap(({ stage, sources, label }) =>
    sources.slice(first, first + LINES_OF_A_FILE).flatMap((source, at): LineData[] => {
      const drawn =
        "cells" in source
          ? meanCurve(source, pointsOf)
          : { isPruned: true, note: "pruned", points: pointsOf(source) };
      return drawn.points.length > 0
        ? [{ stage, line: first + at, label: label(source.parameters), ...drawn }]
        : [];
    }),
  );
}

/** Past the end of its shortest seed, a mean would be of the survivors, so it stops there. */
function meanCurve({ cells }: Arm, pointsOf: (cell: Row) => Point[]): Pick<LineData, "note" | "points"> {
  const seeds = cells
    .filter(isFinished)
    .map(pointsOf)
    .filter(({ length }) => length > 0);
  const [starts, ends] = [0, -1].map((end) => seeds.map((points) => points.at(end)?.[0] ?? 0)) as [
    number[],
    number[],
  ];
  const [from, to] = [Math.max(...starts), Math.min(...ends)];
  const inside = (seeds[0] ?? []).flatMap(([x]) => (x > from && x < to ? x : []));
  const xs = seeds.length > 0 && from <= to ? [...new Set([from, ...inside, to])] : [];
  const notes = [
    seeds.length < cells.length && share(seeds.length, cells.length, "seeds"),
    (Math.min(...starts) < from || Math.max(...ends) > to) && "only where every seed has values",
  ];
  const points = xs.map((x): CurvePoint => {
    const { mean, sd } = momentsOf(seeds.map((seed) => valueAt(seed, x)));
    return [x, mean, sd];
  });
  return { note: notes.filter(Boolean).join("; "), points };
}
