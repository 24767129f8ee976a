import { sampled } from "../search/sampling.ts";
import { crossWithRanks, distinctArms, type From, type Picks, RANK, withWinners } from "../search/winners.ts";
import {
  type Cell,
  type CellGrid,
  cellName,
  combinationsOf,
  countCells,
  type Parameters,
  withoutExcluded,
} from "./cells.ts";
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
  /** The paths of each step that names its code. */
  readonly code: Readonly<Record<string, readonly string[]>>;
  /** Drawn, and without those that the spec excludes. With `from`, a cell may have a `RANK` in place of a winner. */
  readonly cells: CellGrid;
  readonly from: From | null;
  readonly prune: NonNullable<RunSpec["prune"]> | null;
  /** The names of the earlier stages that it sees. */
  readonly reads: readonly string[];
  /** Without a store, a file goes to the config's first. */
  readonly delivers: readonly { readonly path: string; readonly store?: string }[];
  readonly metrics: MetricSources;
  readonly runner: string | null;
  readonly shape: string | null;
  /** On each of its nodes. */
  readonly gpusPerCell: number;
  readonly nodesPerCell: number;
  readonly cellsPerGpu: number;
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
const MOST_POSSIBLE = 100_000;
const STALL_MINUTES = 30;

/** What the top of the spec says is the default for every stage. */
export function stagesOf(spec: RunSpec): Stage[] {
  const stages: Stage[] = [];
  for (const own of spec.stages ?? [{ name: ONLY_STAGE }]) {
    const stage = { ...spec, ...own };
    const { from = null, prune = null } = stage;
    const listed = withoutExcluded(sampled(stage.cells, stage.samples), stage.exclude);
    const source = stages.find(({ name }) => name === from?.stage);
    const cells = from && source ? crossWithRanks(from, source.cells, listed) : listed;
    const steps = Object.entries(stage.steps ?? {}).map(([name, step]) => ({
      name,
      ...(typeof step === "string" ? { run: step, code: undefined } : step),
    }));
    stages.push({
      name: stage.name,
      steps: Object.fromEntries(steps.map(({ name, run }) => [name, run])),
      code: Object.fromEntries(steps.flatMap(({ name, code }) => (code ? [[name, code]] : []))),
      cells,
      from,
      prune,
      reads: stages.map(({ name }) => name).filter((name) => stage.reads?.includes(name) ?? true),
      delivers: stage.delivers.map((one) => (typeof one === "string" ? { path: one } : one)),
      metrics: sourcesOf(stage),
      runner: stage.runner ?? null,
      shape: stage.shape ?? null,
      gpusPerCell: stage.gpus_per_cell,
      nodesPerCell: stage.nodes_per_cell ?? 1,
      cellsPerGpu:
        stage.gpus_per_cell === 1 && (stage.nodes_per_cell ?? 1) === 1 ? (stage.cells_per_gpu ?? 1) : 1,
      machines: Math.min(stage.machines ?? 1, countCells(cells)),
      stallMinutes: stage.stall_minutes ?? STALL_MINUTES,
      require: stage.require ?? {},
      if: stage.if ?? {},
    });
  }
  return stages;
}

export function namesCode({ code }: Stage): boolean {
  return Object.keys(code).length > 0;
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

/** With `picks`, the winners are in their places. No cell's index changes, so some may go unused. */
export function cellsOf(spec: RunSpec, picks: Picks = {}): PlannedCell[] {
  const all: (PlannedCell | null)[] = [];
  for (const { name, cells } of stagesOf(spec)) {
    const listed = combinationsOf(cells);
    const winners =
      Object.hasOwn(picks, name) &&
      picks[name]?.flatMap((index) => all[index] ?? []).map((cell) => cell.parameters);
    for (const parameters of winners ? withWinners(listed, winners) : listed)
      all.push(parameters && plannedCell(spec, name, parameters, all.length));
  }
  return all.filter((cell) => cell !== null);
}

/** Every cell that may yet run: where the winners are not known, each arm stands in for them. */
export function possibleCells(spec: RunSpec, picks: Picks = {}): PlannedCell[] {
  const planned = cellsOf(spec, picks);
  const all: PlannedCell[] = [];
  for (const { name, from } of stagesOf(spec)) {
    const arms = distinctArms(
      all.filter(({ stage }) => stage === from?.stage).map((cell) => cell.parameters),
    );
    for (const cell of planned.filter(({ stage }) => stage === name)) {
      const { [RANK]: rank, ...own } = cell.parameters;
      if (rank === undefined) all.push(cell);
      for (const arm of rank === "1" ? arms : [])
        if (all.length < MOST_POSSIBLE) all.push(plannedCell(spec, name, { ...arm, ...own }, cell.index));
    }
  }
  return all;
}

function plannedCell(spec: RunSpec, stage: string, parameters: Parameters, index: number): PlannedCell {
  const name = cellName(parameters);
  const isAlone = Object.keys(parameters).length === 0;
  return {
    name,
    parameters,
    stage,
    title: !spec.stages ? name : isAlone ? stage : `${stage}/${name}`,
    index,
  };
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
