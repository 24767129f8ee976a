import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Curve, CurveThinner, cellCurvesSchema, MOST_POINTS } from "../../protocol/metrics/curves.ts";
import type { CellCurves } from "../../protocol/results/overlay.ts";
import type { Store } from "../stores/store.ts";
import type { FinishedCell } from "../supervisor/local-cells.ts";
import { CELL_CURVES } from "./cell-curves.ts";

/** Of a whole run, so that `curves.json` stays near 25 MB. Each cell's own file keeps its finer curves. */
const RUN_POINTS = 1_000_000;
const FEWEST_POINTS = 10;

export interface RunCurves {
  /** By the cell's name. */
  readonly curves: ReadonlyMap<string, CellCurves>;
  /** The text of `curves.json`. */
  readonly text: string;
}

export async function gatherCurves(
  finished: readonly Pick<FinishedCell, "cell" | "manifest">[],
  store: Store,
  hide: (text: string) => string,
): Promise<RunCurves | null> {
  const cells = finished.filter(({ manifest }) => manifest.files.some(({ path }) => path === CELL_CURVES));
  if (cells.length === 0) return null;
  const room = RUN_POINTS / cells.length;
  const read = await store.inCopies(
    cells.map(({ manifest }) => manifest),
    () => [CELL_CURVES],
    async (folder) => {
      const stored = cellCurvesSchema.parse(JSON.parse(await readFile(join(folder, CELL_CURVES), "utf8")));
      const all = Object.entries(stored.curves);
      const kept = all.slice(0, Math.floor(room / FEWEST_POINTS));
      const points = Math.min(MOST_POINTS, Math.floor(room / kept.length));
      const curves = kept.map(([name, curve]) => [hide(name), thinned(curve, points)] as const);
      return { curves: Object.fromEntries(curves), leftOut: all.length - kept.length };
    },
  );
  const named = cells.map(({ cell, manifest }) => ({ name: cell.title, curves: {}, ...read.get(manifest) }));
  return {
    curves: new Map(named.map(({ name, curves }) => [name, curves])),
    text: JSON.stringify({ format: 1, cells: named }),
  };
}

function thinned(curve: Curve, mostPoints: number): Curve {
  if (curve.points.length <= mostPoints) return curve;
  const thinner = new CurveThinner(curve.axis, mostPoints);
  for (const [x, y] of curve.points) thinner.add(x, y);
  return { ...thinner.curve(), count: curve.count };
}
