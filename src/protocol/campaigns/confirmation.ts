import { isSeed } from "../results/arms.ts";
import type { ResultsTable } from "../results/table.ts";
import { combinationsOf, type Grid, matcherOfPart, type Parameters } from "../spec/cells.ts";
import { questionOf } from "../spec/question.ts";
import type { RunSpec } from "../spec/run-spec.ts";
import { stagesOf } from "../spec/stages.ts";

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
  ].map(({ stage, arm }) => ({ stage, cells: cellsOfArm(table, stage, arm) }));
  if (wanted.some(({ cells }) => !cells.some((cell) => Object.keys(cell).some(isSeed))))
    return "Its arms have no parameter named seed.";

  const fresh = freshSeeds(table, serial);
  const reseed = (cell: Parameters): Parameters =>
    Object.fromEntries(
      Object.entries(cell).map(([name, value]) => [name, isSeed(name) ? fresh(value) : value]),
    );
  const { samples, prune, exclude, reuse, criteria, stages: written, ...rest } = spec;
  const common = { ...rest, ref: table.commit, compare: { ...spec.compare, baseline: winner.against } };
  if (!written) {
    const cells = wanted.map((arm) => arm.cells.map(reseed));
    return { ...common, cells: cells.flatMap((arm) => withMoreSeeds(arm, table.cells.length, fresh)) };
  }

  // Other stages may make what the compared ones read, by seed. Searches have done their work.
  const last = stages.findLastIndex(({ name }) => wanted.some(({ stage }) => stage === name));
  const searches = stages.flatMap(({ from }) => from?.stage ?? []);
  const kept = stages
    .slice(0, last + 1)
    .filter(({ name }) => !searches.includes(name) || wanted.some(({ stage }) => stage === name));
  const names = kept.map(({ name }) => name);
  return {
    ...common,
    cells: {},
    compare: { ...common.compare, metric: `${question.stage}.${question.metric}` },
    stages: kept.map((stage) => {
      const own = written.find(({ name }) => name === stage.name) ?? { name: stage.name };
      const { samples, prune, exclude, from, if: gate, reads, ...keys } = own;
      const compared = wanted.filter((arm) => arm.stage === stage.name).flatMap(({ cells }) => cells);
      const others = stage.from ? cellsOfArm(table, stage.name, {}) : combinationsOf(stage.cells);
      return {
        ...keys,
        ...(reads && { reads: reads.filter((name) => names.includes(name)) }),
        cells: (compared.length > 0 ? compared : others).map(reseed),
      };
    }),
  };
}

function cellsOfArm({ cells }: ResultsTable, stage: string, arm: Grid): Parameters[] {
  const matches = matcherOfPart(arm);
  return cells
    .filter((cell) => (cell.stage ?? stage) === stage && matches(cell.parameters))
    .map(({ parameters }) => parameters);
}

/** One new seed for each name that it is asked for, so that cells which shared a seed still do. */
function freshSeeds({ cells }: ResultsTable, serial: number): (name: string) => string {
  const used = new Set(
    cells.flatMap(({ parameters }) =>
      Object.entries(parameters).flatMap(([name, value]) => (isSeed(name) ? Number(value) : [])),
    ),
  );
  const given = new Map<string, number>();
  let next = (serial + 1) * SEED_BLOCK;
  return (name) => {
    while (!given.has(name)) if (!used.has(++next)) given.set(name, next);
    return String(given.get(name));
  };
}

/** A winner flatters itself, so the hours that the other arms took go into seeds. */
function withMoreSeeds(arm: Parameters[], cellCount: number, fresh: (name: string) => string): Parameters[] {
  const [first = {}] = arm;
  const seeds = Object.keys(first).filter(isSeed);
  const more = Math.max(0, Math.min(MOST_SEEDS, Math.floor(cellCount / 2)) - arm.length);
  const added = Array.from({ length: more }, (_, index) => ({
    ...first,
    ...Object.fromEntries(seeds.map((name) => [name, fresh(`added ${index}`)])),
  }));
  return [...arm, ...added];
}
