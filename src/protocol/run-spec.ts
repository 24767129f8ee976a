import { z } from "zod";
import { type CellGrid, countCells, MAX_CELLS, variableOf } from "./cells.ts";
import { CRITERION } from "./criteria.ts";
import { complain, keys, numeric } from "./validate.ts";

const NAME_FIX = "Start the name with a letter, and use at most 40 letters, digits, `_` and `-`.";
export const nameSchema = z.string(NAME_FIX).regex(/^[A-Za-z][\w-]{0,39}$/, NAME_FIX);

const REF_FIX = "Name a branch, tag or commit of this repository, as in `main` or `feature/lora`.";
/** Narrower than git's rules: no revision expressions, and no `owner:branch` from a fork. */
export const refSchema = z
  .string(REF_FIX)
  .regex(/^(?!.*\.\.)(?!(?:refs\/)?pull\/\d)\w[\w./+#@=-]{0,199}$/, REF_FIX);

const COMMAND_FIX = "Write a shell command, as in `python3 train.py`. Quote it if it holds `: `.";
const shellCommand = z.string(COMMAND_FIX).regex(/\S/, COMMAND_FIX);

const VALUE_FIX = "Use a word or a number. To pass a list, a map or `null`, put it in quotes.";
const scalar = z.union([z.string(), z.number(), z.boolean()], VALUE_FIX).transform(String);

const CELLS_FIX = "Write a product, as in `{ seed: [1, 2] }`, or a list of maps, as in `[{ seed: 1 }]`.";
const axis = z.union(
  [z.array(scalar).min(1, "List at least one value."), scalar.transform((one) => [one])],
  VALUE_FIX,
);
const cells = z
  .union(
    [z.record(nameSchema, axis), z.array(z.record(nameSchema, scalar, CELLS_FIX)).min(1, CELLS_FIX)],
    CELLS_FIX,
  )
  .superRefine(checkCells);

const PATTERN_FIX = "Write a path or pattern inside `$EPM_OUTPUT_DIR`, as in `results.json` or `adapter/*`.";
const pattern = z.string(PATTERN_FIX).regex(/^(?![/~$])(?!(?:.*\/)?\.\.(?:\/|$)).{1,200}$/, PATTERN_FIX);

const HOURS_FIX = "Give the GPU-hours of the whole run as a number, as in `gpu_hours: 2.5`.";
const GPUS_FIX = "Give a whole number from 0 to 16.";
const STEPS_FIX = "Name at least one shell command, as in `steps: { train: python3 train.py }`.";

const CRITERION_FIX = 'Write a comparison in quotes, as in `accuracy: ">= 0.8"`.';
const NEEDS_FIX = "List paths, as in `needs: [data/train.jsonl]`.";
const VARIANTS_FIX =
  "Name each variant and the keys that it changes, as in `{ a: {}, b: { gpu_hours: 8 } }`.";
const RESERVED = ["stages", "machines", "stall_minutes", "require", "if"];

const overrides = keys(
  {
    gpu_hours: numeric(z.number(HOURS_FIX).min(0, HOURS_FIX).max(100_000, HOURS_FIX)).describe(
      "The GPU-hours of the whole run. This is the figure that is approved.",
    ),
    ref: refSchema.describe("The branch, tag or commit to run. Default: `issue-N`."),
    base: refSchema.describe("What `ref` is reviewed against. Default: the default branch."),
    runner: nameSchema.describe("A pool from the config. Default: the first."),
    setup: shellCommand.describe("A command run once in the checkout, before the first cell."),
    needs: z
      .array(z.string(NEEDS_FIX).regex(/^.{1,300}$/, NEEDS_FIX), NEEDS_FIX)
      .describe("The run's inputs. A path must exist after `setup`; a URL is listed and not checked."),
    steps: z
      .record(nameSchema, shellCommand, STEPS_FIX)
      .refine((steps) => Object.keys(steps).length > 0, STEPS_FIX)
      .describe("Named shell commands, run in order for each cell."),
    cells: cells.describe("A product of parameter values, or a list of maps. Default: one cell."),
    gpus_per_cell: numeric(z.number(GPUS_FIX).int(GPUS_FIX).min(0, GPUS_FIX).max(16, GPUS_FIX)).describe(
      "How many GPUs a cell sees and is charged for. Default: 1.",
    ),
    delivers: z
      .array(pattern, 'Write a list, as in `delivers: [results.json, "adapter/*"]`.')
      .describe("Files, folders or patterns that every cell must write. Default: whatever it writes."),
    criteria: z
      .record(
        z.string().max(100, "Use a metric's name."),
        z.string(CRITERION_FIX).regex(CRITERION, CRITERION_FIX),
        CRITERION_FIX,
      )
      .refine((all) => Object.keys(all).length <= 20, "Keep to 20 criteria.")
      .describe("Comparisons that a metric should meet. They are reported, and never block."),
  },
  RESERVED,
);

const { shape } = overrides;
const variantName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,39}$/, "Use at most 40 letters, digits, `_` and `-`.");

export const runSpecSchema = keys(
  {
    ...overrides.partial().shape,
    gpu_hours: shape.gpu_hours,
    steps: shape.steps,
    cells: shape.cells.default({}),
    gpus_per_cell: shape.gpus_per_cell.default(1),
    delivers: shape.delivers.default([]),
    variants: z
      .record(variantName, overrides.partial().nullable(), VARIANTS_FIX)
      .refine(
        (all) => Object.keys(all).length > 0 && Object.keys(all).length <= 10,
        "Offer from 1 to 10 variants.",
      )
      .describe("Alternatives to choose from at approval. Each replaces some of the keys above.")
      .optional(),
  },
  RESERVED,
);

export type RunSpec = z.output<typeof runSpecSchema>;

/** The spec as it runs: with one variant's keys in place, and no choice left. */
export function resolveVariant({ variants, ...spec }: RunSpec, name: string): RunSpec {
  return { ...spec, ...variants?.[name] };
}

function checkCells(grid: CellGrid, context: z.RefinementCtx): void {
  const count = countCells(grid);
  if (count > MAX_CELLS) {
    const problem = `That makes ${count.toLocaleString("en-US")} cells, and the limit is 10,000.`;
    complain(context, [], problem, "List fewer values, or split the sweep over several issues.");
  }
  const entries: [string, unknown][] = Object.entries(grid);
  const lists = Array.isArray(grid) ? [["", grid] as const] : entries;
  for (const [key, values] of lists) {
    const seen = (values as unknown[]).map((value) =>
      JSON.stringify(typeof value === "object" ? Object.entries(value ?? {}).sort() : value),
    );
    if (new Set(seen).size < seen.length) {
      complain(context, key ? [key] : [], "The same cell would run twice.", "Remove the repeated value.");
    }
  }
  const names = new Set<string>(Array.isArray(grid) ? grid.flatMap(Object.keys) : Object.keys(grid));
  if (new Set([...names].map(variableOf)).size < names.size) {
    const fix = "Rename one: case and `-` or `_` do not tell names apart.";
    complain(context, [], "Two parameters would set the same `EPM_CELL_*` variable.", fix);
  }
}
