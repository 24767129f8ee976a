import { cellIdentity } from "../spec/cell-identity.ts";
import { combinationsOf } from "../spec/cells.ts";
import type { RunSpec } from "../spec/run-spec.ts";
import { stagesOf } from "../spec/stages.ts";
import { digest } from "../text/digest.ts";

// A job's report lists the cells that it finished, so that a later plan can say which it expects to keep.

/** A job that finished more lists none. */
export const MOST_LISTED = 600;
const KEY_LENGTH = 10;

interface Restarts {
  readonly series: number;
  readonly redone: Readonly<Record<string, number>>;
}

/** A key for each cell, by its index. Where a job goes by the content of its inputs, this goes by their names. */
export function cellKeys(spec: RunSpec, { series, redone }: Restarts, commit: string): string[] {
  let upstream = digest([commit, (spec.needs ?? []).filter((url) => url.startsWith("epm://"))]);
  return stagesOf(spec).flatMap((stage) => {
    const history = { restarts: [series, redone[stage.name] ?? 0], upstream } as const;
    const keys = combinationsOf(stage.cells).map((parameters) =>
      cellIdentity(spec, stage, parameters, history).upload.slice(0, KEY_LENGTH),
    );
    upstream = digest([upstream, keys.toSorted()]);
    return keys;
  });
}

export function hideFinished(keys: readonly string[]): string {
  return `<!-- epm-finished 1 ${keys.join(",")} -->`;
}

export function finishedKeysIn(markerBody: string): string[] | null {
  return /^<!-- epm-finished 1 ([\da-f,]*) -->$/m.exec(markerBody)?.[1]?.split(",") ?? null;
}
