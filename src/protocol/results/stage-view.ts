import { shorten } from "../text/problems.ts";
import { sizeOf, within } from "../text/within.ts";
import type { Arm } from "./arms.ts";
import { type Column, isJudged } from "./columns.ts";
import type { Labeller } from "./labels.ts";
import { meanOf } from "./rankings.ts";
import type { StageView } from "./summary.ts";
import { type Row, valueIn } from "./table.ts";

const COLUMNS = { fewest: 3, most: 12 };
/** In bytes of JSON, for all the stages together. Shown as text, they take about half. */
const ROOM = { arms: 30_000, cells: 22_000 };

/** A stage's arms, the cells of it that finished, and its metrics. */
export interface StageData {
  readonly name: string | null;
  readonly arms: readonly Arm[];
  readonly cells: readonly Row[];
  readonly columns: readonly Column[];
}

export interface Labels {
  readonly arm: Labeller<Arm>;
  readonly cell: Labeller<Row>;
  readonly metric: Labeller<string>;
}

/** The smaller stages choose first, so that a large sweep does not crowd out the report that follows it. */
export function viewsOf(stages: readonly StageData[], labels: Labels): StageView[] {
  const room = { ...ROOM };
  const views = new Map<StageData, StageView>();
  for (const stage of stages.toSorted((a, b) => a.cells.length - b.cells.length)) {
    const sharers = stages.length - views.size;
    const arms = armsView(stage, labels, room.arms / sharers);
    const cells = cellsView(stage, labels, room.cells / sharers);
    room.arms -= sizeOf(arms);
    room.cells -= sizeOf(cells);
    views.set(stage, { name: stage.name, metricCount: stage.columns.length, arms, cells });
  }
  return stages.flatMap((stage) => views.get(stage) ?? []);
}

function armsView({ arms, columns }: StageData, labels: Labels, room: number): StageView["arms"] {
  const numeric = columns.filter(({ finite }) => finite > 0);
  const view = fitted(arms, numeric, labels, room, (arm, metrics) => ({
    label: labels.arm(arm),
    seeds: arm.cells.length,
    values: metrics.map((metric) => meanOf(arm, metric)),
  }));
  return { ...view, hasSeeds: arms.some(({ cells }) => cells.length > 1) };
}

function cellsView({ cells, columns }: StageData, labels: Labels, room: number): StageView["cells"] {
  return fitted(cells, columns, labels, room, (cell, metrics) => ({
    label: labels.cell(cell),
    ...(cell.kept && cell.commit !== null && { keptFrom: cell.commit }),
    ...(cell.reusedFrom !== undefined && { reusedFrom: cell.reusedFrom }),
    values: metrics.map((metric) => {
      const value = valueIn(cell, metric) ?? null;
      return typeof value === "string" ? shorten(value, 100) : value;
    }),
  }));
}

/** Gives up columns before rows, but never a judged one. */
function fitted<Item, Shown>(
  items: readonly Item[],
  all: readonly Column[],
  labels: Labels,
  room: number,
  show: (item: Item, metrics: readonly string[]) => Shown,
): { columns: string[]; shown: Shown[]; count: number } {
  const fewest = Math.max(COLUMNS.fewest, all.filter(isJudged).length);
  for (let width = COLUMNS.most; ; width--) {
    const metrics = all.slice(0, width).map(({ metric }) => metric);
    const columns = metrics.map(labels.metric);
    const rows = function* (): Generator<Shown> {
      for (const item of items) yield show(item, metrics);
    };
    const shown = within(room - sizeOf(columns), rows());
    if (shown.length === items.length || width <= fewest) return { columns, shown, count: items.length };
  }
}
