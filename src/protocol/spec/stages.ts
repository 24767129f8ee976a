import { type Cell, type CellGrid, countCells, expandCells, withoutExcluded } from "./cells.ts";
import type { RunSpec } from "./run-spec.ts";

export type Comparisons = Readonly<Record<string, string>>;

/** With no files and no logs, the usual files are read. */
export interface MetricSources {
  readonly files: readonly string[];
  readonly logs: readonly string[];
  readonly best: Readonly<Record<string, "max" | "min">>;
  /** A file with this column has a row for each example. */
  readonly unit: string | null;
}

export interface Stage {
  readonly name: string;
  readonly steps: Readonly<Record<string, string>>;
  /** Without those that the spec excludes. */
  readonly cells: CellGrid;
  /** Without a store, a file goes to the config's first. */
  readonly delivers: readonly { readonly path: string; readonly store?: string }[];
  readonly metrics: MetricSources;
  readonly runner: string | null;
  readonly shape: string | null;
  readonly gpusPerCell: number;
  readonly machines: number;
  readonly stallMinutes: number;
  readonly require: Comparisons;
  readonly if: Comparisons;
}

export interface PlannedCell extends Cell {
  readonly stage: string;
  /** How people see it: with its stage, where the spec has stages. */
  readonly title: string;
  /** Its place among all of the spec's cells. */
  readonly index: number;
}

/** The stages that are dispatched together. Each of its machines is a job. */
export interface Leg {
  readonly stages: readonly Stage[];
  readonly machines: number;
  readonly runner: string | null;
  readonly shape: string | null;
}

/** A record holds every job that its issue has had, and must fit in a comment. */
export const MOST_JOBS = 150;

const ONLY_STAGE = "main";
const STALL_MINUTES = 30;

/** What the top of the spec says is the default for every stage. */
export function stagesOf(spec: RunSpec): Stage[] {
  return (spec.stages ?? [{ name: ONLY_STAGE }]).map((own) => {
    const stage = { ...spec, ...own };
    const cells = withoutExcluded(stage.cells, stage.exclude);
    return {
      name: stage.name,
      steps: stage.steps ?? {},
      cells,
      delivers: stage.delivers.map((one) => (typeof one === "string" ? { path: one } : one)),
      metrics: sourcesOf(stage),
      runner: stage.runner ?? null,
      shape: stage.shape ?? null,
      gpusPerCell: stage.gpus_per_cell,
      machines: Math.min(stage.machines ?? 1, countCells(cells)),
      stallMinutes: stage.stall_minutes ?? STALL_MINUTES,
      require: stage.require ?? {},
      if: stage.if ?? {},
    };
  });
}

function sourcesOf({ metrics = [], compare }: Pick<RunSpec, "metrics" | "compare">): MetricSources {
  const sources = [metrics].flat().map((one) => (typeof one === "string" ? { file: one } : one));
  return {
    files: sources.flatMap(({ file }) => file ?? []),
    logs: sources.flatMap(({ log }) => log ?? []),
    best: Object.fromEntries(sources.flatMap(({ best = {} }) => Object.entries(best))),
    unit: compare?.unit ?? null,
  };
}

export function cellsOf(spec: RunSpec): PlannedCell[] {
  const cells = stagesOf(spec).flatMap(({ name: stage, cells }) =>
    expandCells(cells).map((cell) => {
      const isAlone = Object.keys(cell.parameters).length === 0;
      return { ...cell, stage, title: !spec.stages ? cell.name : isAlone ? stage : `${stage}/${cell.name}` };
    }),
  );
  return cells.map((cell, index) => ({ ...cell, index }));
}

/**
 * Stages that follow each other on one machine share a job, so nothing queues or sets up twice. The
 * last leg always has one machine, which gathers every cell's results; it may have no stage to run.
 */
export function legsOf(spec: RunSpec): Leg[] {
  const legs: (Leg & { stages: Stage[] })[] = [];
  for (const stage of stagesOf(spec)) {
    const { machines, runner, shape } = stage;
    const last = legs.at(-1);
    if (last?.machines === 1 && machines === 1 && last.runner === runner && last.shape === shape)
      last.stages.push(stage);
    else legs.push({ stages: [stage], machines, runner, shape });
  }
  const last = legs.at(-1);
  return last && last.machines > 1 ? [...legs, { ...last, stages: [], machines: 1 }] : legs;
}

/** Reads `report.accuracy`. Metrics have dots too, so only a stage's name is taken for one. */
export function subjectOf(key: string, stages: readonly string[]): { stage: string | null; metric: string } {
  const stage = stages.find((name) => key.startsWith(`${name}.`));
  return stage ? { stage, metric: key.slice(stage.length + 1) } : { stage: null, metric: key };
}

/** Reads `comparison.better`. In a spec without `compare`, that is an ordinary metric. */
export function comparisonField(spec: { readonly compare?: unknown }, key: string): string | null {
  return (spec.compare ? /^comparison\.(.+)/.exec(key)?.[1] : null) ?? null;
}

/** Every command, as `name: command`. */
export function commandsOf(spec: RunSpec): string[] {
  const steps = stagesOf(spec).flatMap(({ name, steps }) =>
    Object.entries(steps).map(([step, command]) => `${spec.stages ? `${name}/` : ""}${step}: ${command}`),
  );
  return [...(spec.setup ? [`setup: ${spec.setup}`] : []), ...steps];
}
