import type { Curve, Point } from "../metrics/curves.ts";
import { momentsOf } from "../statistics/moments.ts";
import type { Arm } from "./arms.ts";
import { rowLabels } from "./labels.ts";
import { searchedStages } from "./searched-stages.ts";
import { stagesOfTable } from "./summarize.ts";
import { isFinished, type Overlay, type ResultsTable } from "./table.ts";

export type CellCurves = Readonly<Record<string, Curve>>;

const MOST_ARMS = 6;
const POINTS = 40;

/** The mean curves of the leading arms and the baseline. `curves` is by the cell's name. */
export function overlayOf(table: ResultsTable, curves: ReadonlyMap<string, CellCurves>): Overlay | null {
  const { comparison } = table;
  const hasCurves = (arm: Arm): boolean =>
    arm.cells.every((cell) => isFinished(cell) && curves.has(cell.name));
  const searched = searchedStages(table);
  const stages = stagesOfTable(table).filter(({ name, arms }) => !searched.has(name) && arms.some(hasCurves));
  const stage =
    stages.find(({ name }) => name === comparison?.stage) ??
    stages.toSorted((a, b) => a.arms.length - b.arms.length).at(-1);
  if (!stage) return null;
  const drawable = stage.arms.filter(hasCurves);
  const first = curves.get(drawable[0]?.cells[0]?.name ?? "") ?? {};
  const names = Object.keys(first);
  const metric =
    names.find((name) => name === comparison?.metric) ??
    names.find((name) => /loss/i.test(name)) ??
    names[0] ??
    "";
  const axis = first[metric]?.axis ?? "";
  const lines = drawable.flatMap((arm) => {
    const own = arm.cells.map(({ name }) => curves.get(name)?.[metric]);
    const passes = own.map((curve) => (curve?.axis === axis ? lastPass(curve.points) : []));
    return passes.every(({ length }) => length > 1) ? [{ arm, passes }] : [];
  });
  const against = JSON.stringify(comparison?.arms.find(({ verdict }) => verdict === "baseline")?.parameters);
  const baseline = lines.slice(MOST_ARMS).find(({ arm }) => JSON.stringify(arm.parameters) === against);
  const shown = baseline ? [...lines.slice(0, MOST_ARMS - 1), baseline] : lines.slice(0, MOST_ARMS);
  const ranges = shown.flatMap(({ passes }) =>
    passes.map((points) => [points[0]?.[0] ?? 0, points.at(-1)?.[0] ?? 0] as const),
  );
  const from = ranges.reduce((latest, [start]) => Math.max(latest, start), -Infinity);
  const to = ranges.reduce((earliest, [, end]) => Math.min(earliest, end), Infinity);
  if (shown.length === 0 || !(from < to)) return null;
  const xs = Array.from({ length: POINTS }, (_, at) => from + ((to - from) * at) / (POINTS - 1));
  const label = rowLabels(stage.arms);
  const arms = shown.map(({ arm, passes }) => ({
    label: label(arm),
    values: xs.map((x) => Number(momentsOf(passes.map((points) => valueAt(points, x))).mean.toPrecision(5))),
  }));
  if (!arms.every(({ values }) => values.every(Number.isFinite))) return null;
  const isCut = ranges.some(([start, end]) => start < from || end > to);
  return { metric, axis, from, to, isCut, arms, armCount: stage.arms.length };
}

/** A run that was resumed or started again writes some steps twice, and the later ones count. */
export function lastPass(points: readonly Point[]): Point[] {
  const kept: Point[] = [];
  for (const point of points.toReversed()) if (point[0] < (kept.at(-1)?.[0] ?? Infinity)) kept.push(point);
  return kept.reverse();
}

export function valueAt(points: readonly Point[], x: number): number {
  const next = points.findIndex(([at]) => at >= x);
  const [after, before = after] = [points.at(next) as Point, next > 0 ? points[next - 1] : undefined];
  const part = after[0] === before[0] ? 0 : (x - before[0]) / (after[0] - before[0]);
  return before[1] * (1 - part) + after[1] * part;
}
