import { type Arm, armsOf, isSeed, seedsIn } from "../results/arms.ts";
import type { ResultsTable, Row } from "../results/table.ts";
import { combinationsOf, keyOf, type Parameters } from "../spec/cells.ts";
import { questionOf } from "../spec/question.ts";
import type { RunSpec } from "../spec/run-spec.ts";
import { type Comparisons, comparisonField, stagesOf, subjectOf } from "../spec/stages.ts";

const MOST_SEEDS = 10;
const SEED_BLOCK = 10_000;

/**
 * The spec that runs an experiment's winner and its baseline again: the same commit, and seeds that it did
 * not use. `serial` tells a campaign's confirmations apart, so that no two share seeds. Text says why there is none.
 */
export function confirmationOf(spec: RunSpec, table: ResultsTable, serial: number): RunSpec | string {
  const question = questionOf(spec);
  const [winner] = table.comparison?.best ? table.comparison.arms : [];
  if (!question || !spec.compare || !winner?.against) return "Its results name no winner.";
  if (question.baselineIssue !== null)
    return "Its baseline is another issue's, whose seeds would not be fresh. Run the baseline beside it.";
  const stages = stagesOf(spec);
  const { stage: _, ...rival } = winner.against;
  const wanted = [
    { stage: question.stage, arm: winner.parameters },
    { stage: question.baselineStage ?? question.stage, arm: question.baselineStage ? rival : winner.against },
  ].map(({ stage, arm }) => {
    const rows = rowsOfArm(table, stage, arm);
    return { stage, rows, cells: rows.map(({ parameters }) => parameters) };
  });
  if (wanted.some(({ cells }) => !cells.some((cell) => Object.keys(cell).some(isSeed))))
    return "Its arms have no parameter named seed.";

  const fresh = freshSeeds(table, serial);
  const reseed = (cell: Parameters): Parameters =>
    Object.fromEntries(
      Object.entries(cell).map(([name, value]) => [name, isSeed(name) ? fresh(value) : value]),
    );
  const { samples, prune, exclude, reuse, criteria, require, stages: written, ...rest } = spec;
  const arms = wanted.map(({ rows }) => rows);
  const common = {
    ...rest,
    gpu_hours: hoursFor(spec, arms.flat()),
    ref: table.commit,
    compare: { ...spec.compare, baseline: winner.against },
  };
  if (!written) {
    const seeds = affordableSeeds(table, arms);
    const cells = wanted.flatMap((arm) => withMoreSeeds(arm.cells.map(reseed), seeds, fresh));
    return { ...common, ...requirements(spec, require, []), cells };
  }

  // Other stages may make what the compared ones read, by seed. Searches have done their work.
  const last = stages.findLastIndex(({ name }) => wanted.some(({ stage }) => stage === name));
  const searches = stages.flatMap(({ from }) => from?.stage ?? []);
  const rowsOf = (name: string): Row[] => table.cells.filter(({ stage }) => stage === name);
  const kept = stages
    .slice(0, last + 1)
    .filter(({ name }) => !rowsOf(name).some(({ state }) => state === "skipped"))
    .filter(({ name }) => !searches.includes(name) || wanted.some(({ stage }) => stage === name));
  const names = kept.map(({ name }) => name);
  return {
    ...common,
    cells: {},
    compare: { ...common.compare, metric: `${question.stage}.${question.metric}` },
    stages: kept.map((stage) => {
      const own = written.find(({ name }) => name === stage.name) ?? { name: stage.name };
      const { samples, prune, exclude, from, if: gate, reads, require, ...keys } = own;
      const compared = wanted.filter((arm) => arm.stage === stage.name).flatMap(({ cells }) => cells);
      const others = stage.from
        ? rowsOf(stage.name).map(({ parameters }) => parameters)
        : combinationsOf(stage.cells);
      return {
        ...keys,
        ...requirements(spec, require, names),
        ...(reads && { reads: reads.filter((name) => names.includes(name)) }),
        cells: (compared.length > 0 ? compared : others).map(reseed),
      };
    }),
  };
}

/** An arm that has these parameters and more is another arm, and could win in this one's name. */
function rowsOfArm(table: ResultsTable, stage: string, parameters: Parameters): Row[] {
  const isIt = (arm: Arm): boolean =>
    (arm.stage ?? stage) === stage && keyOf(arm.parameters) === keyOf(parameters);
  return armsOf(table).find(isIt)?.cells ?? [];
}

/** A rule on the comparison would block a confirmation that loses, and the loss would never be counted. */
function requirements(
  spec: RunSpec,
  rules: Comparisons = {},
  kept: readonly string[],
): { require?: Comparisons } {
  const all = spec.stages?.map(({ name }) => name) ?? [];
  const left = Object.entries(rules).filter(([key]) => {
    const { stage } = subjectOf(key, all);
    return !comparisonField(spec, key) && (stage === null || kept.includes(stage));
  });
  return left.length > 0 ? { require: Object.fromEntries(left) } : {};
}

function secondsOf(rows: readonly Row[]): number {
  return rows.reduce((sum, { gpuSeconds = 0 }) => sum + gpuSeconds, 0);
}

/** Cells that were taken from another issue cost the experiment nothing, and must now be run. */
function hoursFor({ gpu_hours }: RunSpec, rows: readonly Row[]): number {
  const isReused = rows.some(({ reusedFrom }) => reusedFrom !== undefined);
  return isReused ? Math.max(gpu_hours, Number((secondsOf(rows) / 3600).toPrecision(3))) : gpu_hours;
}

/** A winner flatters itself, so the hours that the other arms took go into seeds. They may have been cheaper, or pruned. */
function affordableSeeds({ cells }: ResultsTable, arms: readonly Row[][]): number {
  const perSeed = arms.reduce((sum, rows) => sum + secondsOf(rows) / rows.length, 0);
  const paid = secondsOf(cells.filter(({ reusedFrom }) => reusedFrom === undefined));
  return Math.min(MOST_SEEDS, perSeed > 0 ? Math.round(paid / perSeed - 0.1) : Math.floor(cells.length / 2));
}

/** One new seed for each name that it is asked for, so that cells which shared a seed still do. */
function freshSeeds({ cells }: ResultsTable, serial: number): (name: string) => string {
  const used = new Set([...seedsIn(cells.map(({ parameters }) => parameters))].map(Number));
  const given = new Map<string, number>();
  let next = (serial + 1) * SEED_BLOCK;
  return (name) => {
    while (!given.has(name)) if (!used.has(++next)) given.set(name, next);
    return String(given.get(name));
  };
}

function withMoreSeeds(arm: Parameters[], count: number, fresh: (name: string) => string): Parameters[] {
  const [first = {}] = arm;
  const seeds = Object.keys(first).filter(isSeed);
  const more = Math.max(0, count - arm.length);
  const added = Array.from({ length: more }, (_, index) => ({
    ...first,
    ...Object.fromEntries(seeds.map((name) => [name, fresh(`added ${index}`)])),
  }));
  return [...arm, ...added];
}
