import type { RunSpec } from "./run-spec.ts";

type StageSpec = NonNullable<RunSpec["stages"]>[number];
export type SpecKey = keyof RunSpec | keyof StageSpec;

interface KeyEffects {
  /** It can change the numbers, so two specs that differ in it are different experiments. */
  readonly isVariable: boolean;
  /**
   * What a change of it does to a finished cell. With `run`, the cell is another one and runs from the
   * start. With `upload`, its files are delivered again. With null, it is kept.
   */
  readonly redoes: "run" | "upload" | null;
  /** The row of the plan's table that shows it, or `section` for a part of its own. With null, only the quoted spec does. */
  readonly inPlan: string | null;
}

/** What each key of a spec or a stage affects. The plan's rows come in this order. */
export const KEY_EFFECTS = {
  gpu_hours: { isVariable: false, redoes: null, inPlan: "section" },
  // The code that it names decides which cells are kept: see `pipeline/runs/kept-cells.ts`.
  ref: { isVariable: false, redoes: null, inPlan: "Code" },
  base: { isVariable: false, redoes: null, inPlan: null },
  runner: { isVariable: false, redoes: null, inPlan: "Runs on" },
  shape: { isVariable: false, redoes: null, inPlan: "section" },
  gpus_per_cell: { isVariable: true, redoes: "run", inPlan: "Runs on" },
  cells_per_gpu: { isVariable: false, redoes: null, inPlan: "Runs on" },
  nodes_per_cell: { isVariable: true, redoes: "run", inPlan: "Runs on" },
  machines: { isVariable: false, redoes: null, inPlan: "Runs on" },
  stall_minutes: { isVariable: false, redoes: null, inPlan: null },
  // Each cell is known by its own parameters, so adding cells leaves the others as they are.
  cells: { isVariable: true, redoes: null, inPlan: "Cells" },
  // It counts through the cells that it leaves.
  exclude: { isVariable: false, redoes: null, inPlan: "Cells" },
  samples: { isVariable: true, redoes: null, inPlan: "Cells" },
  // A cell that was pruned under other settings runs again: see `runner/search/pruned-cells.ts`.
  prune: { isVariable: false, redoes: null, inPlan: "section" },
  from: { isVariable: true, redoes: null, inPlan: "section" },
  // It counts through the content of the stages that it names.
  reads: { isVariable: true, redoes: null, inPlan: "section" },
  reuse: { isVariable: false, redoes: null, inPlan: "section" },
  setup: { isVariable: true, redoes: "run", inPlan: "Commands" },
  steps: { isVariable: true, redoes: "run", inPlan: "Commands" },
  // The files of an `epm://` input count by their content, as an earlier stage's do.
  needs: { isVariable: true, redoes: null, inPlan: "Inputs" },
  delivers: { isVariable: false, redoes: "upload", inPlan: "Delivers" },
  // Only what is read from a log needs the cell again. Files are read anew from the store.
  metrics: { isVariable: false, redoes: "upload", inPlan: "Metrics" },
  compare: { isVariable: false, redoes: null, inPlan: "section" },
  require: { isVariable: false, redoes: null, inPlan: "Delivers" },
  criteria: { isVariable: false, redoes: null, inPlan: "Criteria" },
  stages: { isVariable: true, redoes: null, inPlan: "section" },
  name: { isVariable: false, redoes: "run", inPlan: "section" },
  if: { isVariable: true, redoes: null, inPlan: "section" },
  variants: { isVariable: false, redoes: null, inPlan: "section" },
} as const satisfies Record<SpecKey, KeyEffects>;

export type PlanRow = Exclude<(typeof KEY_EFFECTS)[SpecKey]["inPlan"], "section" | null>;

const KEYS = Object.keys(KEY_EFFECTS) as SpecKey[];

export const PLAN_ROWS: readonly PlanRow[] = [
  ...new Set(KEYS.map((key) => KEY_EFFECTS[key].inPlan).filter((row) => row !== null && row !== "section")),
];

export function keysThatRedo(what: "run" | "upload"): SpecKey[] {
  return KEYS.filter((key) => KEY_EFFECTS[key].redoes === what);
}

/** Reads a path such as `steps.train` or `stages.sweep.cells.lr`. */
export function isVariable(path: string): boolean {
  const [first = "", , inStage] = path.split(".");
  const key = first === "stages" ? (inStage ?? first) : first;
  return KEY_EFFECTS[key as SpecKey].isVariable;
}
