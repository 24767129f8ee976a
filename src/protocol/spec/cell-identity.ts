import { digest } from "../text/digest.ts";
import type { Parameters } from "./cells.ts";
import { keysThatRedo, type SpecKey } from "./key-effects.ts";
import type { RunSpec } from "./run-spec.ts";
import type { Stage } from "./stages.ts";

/** What decides a cell's results, apart from the spec and the code. */
export interface CellHistory {
  /** How often the whole run, and this stage, were started afresh. */
  readonly restarts: readonly [run: number, stage: number];
  /** A digest of the files that the cell can read from inputs and earlier stages. */
  readonly upstream: string;
}

/** Stored cells are found by their digests, so these keys stay in the places that release 0.1.0 gave them. */
const PLACED: readonly SpecKey[] = ["name", "setup", "steps", "gpus_per_cell", "delivers"];

/** Two cells with the same `run` do the same work. With the same `upload`, they also deliver the same files. */
export function cellIdentity(
  spec: RunSpec,
  stage: Stage,
  parameters: Parameters,
  { restarts, upstream }: CellHistory,
): { readonly run: string; readonly upload: string } {
  const given: Partial<Record<SpecKey, unknown>> = {
    ...spec,
    ...spec.stages?.find(({ name }) => name === stage.name),
    ...(stage.metrics.logs.length === 0 && { metrics: undefined }),
  };
  // Any other key counts only where it is set, so that a spec without it keeps its cells.
  const otherKeys = (what: "run" | "upload"): unknown[] =>
    keysThatRedo(what)
      .filter((key) => !PLACED.includes(key) && given[key] !== undefined)
      .sort()
      .map((key) => [key, given[key]]);
  const run = digest([
    [stage.name, Object.entries(parameters).sort()],
    [spec.setup ?? null, stage.steps, stage.gpusPerCell, ...otherKeys("run")],
    restarts,
    upstream,
  ]);
  return { run, upload: digest([run, stage.delivers, ...otherKeys("upload")]) };
}
