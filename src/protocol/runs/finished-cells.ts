import { armsKept } from "../search/search-plan.ts";
import { RANK } from "../search/winners.ts";
import { cellIdentity } from "../spec/cell-identity.ts";
import { combinationsOf, type Parameters } from "../spec/cells.ts";
import type { RunSpec } from "../spec/run-spec.ts";
import { type Stage, stagesOf } from "../spec/stages.ts";
import { digest } from "../text/digest.ts";

// A job's report lists the cells that it finished, so that a later plan can say which it expects to keep.

/** A job that finished more lists none. */
export const MOST_LISTED = 600;
const KEY_LENGTH = 10;

interface Restarts {
  readonly series: number;
  readonly redone: Readonly<Record<string, number>>;
}

/** A finished cell outlasts a change of its stage's `prune`, and a pruned one does not. */
export type CellKeys = Readonly<Record<"finished" | "pruned", string>>;

/** The keys of each cell, by its index. Where a job goes by the content of its inputs, this goes by their names. */
export function cellKeys(spec: RunSpec, { series, redone }: Restarts, commit: string): CellKeys[] {
  const start = digest([commit, (spec.needs ?? []).filter((url) => url.startsWith("epm://"))]);
  const earlier = new Map<string, CellKeys[]>();
  const keysIn = (name: string): string[] | undefined =>
    earlier
      .get(name)
      ?.map(({ pruned }) => pruned)
      .sort();
  for (const stage of stagesOf(spec)) {
    const upstream = stage.reads.reduce((so, name) => digest([so, keysIn(name)]), start);
    const winners = stage.from && digest([stage.from, keysIn(stage.from.stage)]);
    const rule = stage.prune && [
      stage.prune.metric,
      stage.prune.goal,
      stage.prune.after ?? 0,
      armsKept(spec, stage),
    ];
    const history = { restarts: [series, redone[stage.name] ?? 0], upstream } as const;
    const keysOf = (parameters: Parameters): CellKeys => {
      const { upload } = cellIdentity(spec, stage, parameters, history);
      const finished = (RANK in parameters ? digest([upload, winners]) : upload).slice(0, KEY_LENGTH);
      return { finished, pruned: rule ? digest([finished, rule]).slice(0, KEY_LENGTH) : finished };
    };
    earlier.set(stage.name, combinationsOf(stage.cells).map(keysOf));
  }
  return [...earlier.values()].flat();
}

export function hideFinished(keys: readonly string[]): string {
  return `<!-- epm-finished 1 ${keys.join(",")} -->`;
}

export function finishedKeysIn(markerBody: string): string[] | null {
  return /^<!-- epm-finished 1 ([\da-f,]*) -->$/m.exec(markerBody)?.[1]?.split(",") ?? null;
}

export interface CellCost {
  readonly seconds: number;
  readonly gpuSeconds: number;
}

/** Stages with the same key are taken to have cells of about the same length. */
export function costKey({ steps, gpusPerCell, nodesPerCell, cellsPerGpu, prune, name }: Stage): string {
  return digest([name, Object.values(steps), gpusPerCell, nodesPerCell, cellsPerGpu, prune !== null]).slice(
    0,
    KEY_LENGTH,
  );
}

export function hideCosts(costs: Readonly<Record<string, CellCost>>): string | null {
  const listed = Object.entries(costs).map(
    ([key, { seconds, gpuSeconds }]) => `${key}/${seconds.toFixed(3)}/${gpuSeconds.toFixed(3)}`,
  );
  return listed.length > 0 ? `<!-- epm-costs 1 ${listed.join(",")} -->` : null;
}

export function costsIn(markerBody: string): [string, CellCost][] {
  const listed = /^<!-- epm-costs 1 (\S{1,2000}) -->$/m.exec(markerBody)?.[1] ?? "";
  return [...listed.matchAll(/([\da-f]+)\/(\d+\.\d+)\/(\d+\.\d+)/g)].map(
    ([, key = "", seconds, gpuSeconds]) => [
      key,
      { seconds: Number(seconds), gpuSeconds: Number(gpuSeconds) },
    ],
  );
}
