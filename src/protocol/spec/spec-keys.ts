import * as z from "zod";
import { isGrid, type Spaces } from "../search/sampling.ts";
import { shorten } from "../text/problems.ts";
import { complain, keys, numeric, positiveNumber, trueOrFalse, wholeNumber } from "../text/validate.ts";
import {
  type CellGrid,
  cellName,
  combinationsOf,
  countCells,
  gridsOf,
  keyOf,
  MAX_CELLS,
  variableOf,
} from "./cells.ts";
import { CRITERION } from "./criteria.ts";
import { goal, metricName, pruneSchema, rangeSchema } from "./search-keys.ts";

const NAME_FIX = "Start the name with a letter, and use at most 40 letters, digits, `_` and `-`.";
export const nameSchema = z.string(NAME_FIX).regex(/^[A-Za-z][\w-]{0,39}$/, NAME_FIX);

const COMMAND_FIX =
  "Write a shell command, as in `python3 train.py`. Quote it if it holds `: `, or a comma inside `{ }`.";
export const shellCommand = z.string(COMMAND_FIX).regex(/\S/, COMMAND_FIX);

const VALUE_FIX = "Use a word or a number. To pass a list, a map or `null`, put it in quotes.";
const scalar = z.union([z.string(), z.number(), z.boolean()], VALUE_FIX).transform(String);

const CELLS_FIX =
  "Write a product, as in `{ seed: [1, 2] }`, or a list of them, as in `[{ seed: 1 }, { seed: [2, 3] }]`.";
const axis = z.union(
  [z.array(scalar).min(1, "List at least one value."), rangeSchema, scalar.transform((one) => [one])],
  VALUE_FIX,
);
const PARAMETER_FIX =
  "Start the name with a letter, and use at most 100 letters, digits, `_`, `-` and `.`, as in `model.lr`.";
const parameter = z
  .string(PARAMETER_FIX)
  .regex(/^(?=.{1,100}$)\+{0,2}[A-Za-z][\w-]*(?:\.[\w-]+)*$/, PARAMETER_FIX);
// In a list, a lone value is not made into a list of one: that would change the digests of approved specs.
const listedAxis = z.union([z.array(scalar).min(1, "List at least one value."), scalar], VALUE_FIX);
const cells = z
  .union(
    [
      z.record(parameter, axis),
      z
        .array(z.record(parameter, z.union([rangeSchema, ...listedAxis.options], VALUE_FIX), CELLS_FIX))
        .min(1, CELLS_FIX),
    ],
    CELLS_FIX,
  )
  .superRefine(checkCells);

const EXCLUDE_FIX = "List up to 100 maps of parameters, as in `exclude: [{ method: sgd, lr: 1e-4 }]`.";
const exclude = z.array(z.record(parameter, listedAxis, EXCLUDE_FIX), EXCLUDE_FIX).max(100, EXCLUDE_FIX);

const PATTERN_FIX = "Write a path or pattern inside `$EPM_OUTPUT_DIR`, as in `results.json` or `adapter/*`.";
const pattern = z.string(PATTERN_FIX).regex(/^(?![/~$])(?!(?:.*\/)?\.\.(?:\/|$)).{1,200}$/, PATTERN_FIX);
const deliverable = z.union([pattern, keys({ path: pattern, store: nameSchema.optional() })], PATTERN_FIX);

const CRITERION_FIX = 'Write a comparison in quotes, as in `accuracy: ">= 0.8"`.';
export const comparisons = z
  .record(
    z.string().max(100, "Use a metric's name."),
    z.string(CRITERION_FIX).regex(CRITERION, CRITERION_FIX),
    CRITERION_FIX,
  )
  .refine((all) => Object.keys(all).length <= 20, "Keep to 20 comparisons.");

const METRICS_FIX =
  "Name a file or pattern inside `$EPM_OUTPUT_DIR`, as in `metrics: history.csv`, or write `{ log: REGEX }`, or list several.";
const metricSource = z.union(
  [
    pattern,
    keys({
      file: pattern.optional(),
      log: z.string(METRICS_FIX).max(1_000, "Keep the pattern to 1,000 characters.").optional(),
      best: z
        .record(z.string(), goal, "Give each metric its goal, as in `{ val_accuracy: max }`.")
        .optional(),
    }),
  ],
  METRICS_FIX,
);

const BASELINE_FIX = "Give the baseline's parameters, as in `baseline: { method: sgd }`.";
const MARGIN_FIX = "Give the smallest difference that matters, as in `margin: 0.01`.";
const UNIT_FIX = "Name the column that tells the examples apart, as in `unit: id`.";
export const compareSchema = keys({
  metric: metricName,
  goal: goal.optional(),
  baseline: z
    .record(parameter, scalar, BASELINE_FIX)
    .refine((all) => Object.keys(all).length > 0, BASELINE_FIX)
    .optional(),
  paired: trueOrFalse.optional(),
  margin: numeric(z.number(MARGIN_FIX).positive(MARGIN_FIX)).optional(),
  unit: z
    .string(UNIT_FIX)
    .regex(/^\S.{0,99}$/, UNIT_FIX)
    .optional(),
});

const CODE_FIX =
  "List the repository's files, folders or patterns that the step uses, as in `code: [train.py, src]`.";
const codePath = z.string(CODE_FIX).regex(/^(?![/~$!])(?!(?:.*\/)?\.\.(?:\/|$)).{1,200}$/, CODE_FIX);
const step = z.union(
  [
    shellCommand,
    keys({
      run: shellCommand,
      code: z.array(codePath, CODE_FIX).min(1, CODE_FIX).max(100, CODE_FIX).optional(),
    }),
  ],
  COMMAND_FIX,
);

const ALSO_FIX = "List up to 20 maps of parameters, as in `also: [{ lr: 3e-4, rank: 8 }]`.";
const from = keys({
  stage: nameSchema,
  best: wholeNumber(1, 100),
  metric: metricName,
  goal,
  also: z
    .array(z.record(parameter, scalar, ALSO_FIX), ALSO_FIX)
    .max(20, ALSO_FIX)
    .optional(),
});

const STEPS_FIX = "Name at least one shell command, as in `steps: { train: python3 train.py }`.";
const STALL_FIX = "Give a number of minutes above 0, up to 7200.";

/** What a stage can say. A spec without `stages` is one stage, and says it at the top. */
export const STAGE_KEYS = {
  steps: z
    .record(nameSchema, step, STEPS_FIX)
    .refine((steps) => Object.keys(steps).length > 0, STEPS_FIX)
    .describe(
      "Named shell commands, run in order for each cell. One may be `{ run, code }`, to [say which code it uses](../guides/saving-gpu-hours.md#steps).",
    ),
  cells: cells.describe("A grid of parameter values, or a list of grids. Default: one cell."),
  samples: wholeNumber(1, MAX_CELLS).describe(
    "How many points to draw from a grid that has a [range](../guides/searching.md#ranges).",
  ),
  prune: pruneSchema.describe(
    "[Stops hopeless cells](../guides/searching.md#pruning): a `metric` and its `goal`, and optionally `keep` and `after`.",
  ),
  exclude: exclude.describe("Cells to leave out: those that have all the values of one of these maps."),
  delivers: z
    .array(deliverable, 'Write a list, as in `delivers: [results.json, "adapter/*"]`.')
    .describe(
      "Files, folders or patterns that every cell must write, each alone or as `{ path, store }`. Default: whatever it writes.",
    ),
  metrics: z
    .union([z.array(metricSource).min(1, METRICS_FIX).max(20, METRICS_FIX), metricSource], METRICS_FIX)
    .describe(
      "Where a cell's [metrics](results.md#metrics) are: a file or pattern, `{ log: REGEX }`, or a list. Default: `results.json`, or else the files of well-known tools.",
    ),
  runner: nameSchema.describe("A pool from the config. Default: the first."),
  shape: nameSchema.describe(
    "The [machine to rent](../guides/rented-gpus.md#shapes), in a rented pool. Default: the pool's.",
  ),
  gpus_per_cell: wholeNumber(0, 16).describe("How many GPUs a cell sees and is charged for. Default: 1."),
  cells_per_gpu: wholeNumber(1, 64).describe(
    "How many cells [share a GPU](../guides/saving-gpu-hours.md#sharing-a-gpu). Default: 1.",
  ),
  nodes_per_cell: wholeNumber(1, 256).describe(
    "How many Slurm nodes [a cell spans](../guides/slurm.md#a-cell-on-several-nodes), with `gpus_per_cell` GPUs on each. Default: 1.",
  ),
  machines: wholeNumber(1, 32).describe("How many machines share the cells. Default: 1."),
  stall_minutes: positiveNumber(7_200, STALL_FIX).describe(
    "How long a cell may go with no output, no progress and idle GPUs. Default: 30.",
  ),
  require: comparisons.describe("Comparisons that every cell of the stage must meet. A miss blocks."),
};

export const stageSchema = keys({
  name: nameSchema.describe("The stage's name."),
  ...keys(STAGE_KEYS).partial().shape,
  reads: z
    .array(nameSchema, "List earlier stages, as in `reads: [train]`, or write `reads: []`.")
    .describe("The earlier stages that it sees and depends on. Default: all of them.")
    .optional(),
  from: from
    .describe("Crosses its cells with the `best` arms of an earlier `stage`, by a `metric` and its `goal`.")
    .optional(),
  if: comparisons
    .describe(
      "Comparisons, as `stage.metric`, that every cell of an earlier stage must meet for this one to run.",
    )
    .optional(),
});

function checkCells(spaces: Spaces, context: z.RefinementCtx): void {
  // Ranges are counted and checked with their `samples`.
  const cells: CellGrid = [spaces].flat().every(isGrid) ? (spaces as CellGrid) : [];
  const count = countCells(cells);
  if (count > MAX_CELLS) {
    const problem = `That makes ${count.toLocaleString("en-US")} cells, and the limit is 10,000.`;
    const fix = "List fewer values, or split the sweep over several issues. Excluded cells count too.";
    complain(context, [], problem, fix);
  } else {
    checkRepeats(cells, context);
  }
  const names = new Set([spaces].flat().flatMap(Object.keys));
  if (new Set([...names].map(variableOf)).size < names.size) {
    const fix = "Rename one: case, `-`, `.` and `_` do not tell names apart.";
    complain(context, [], "Two parameters would set the same `EPM_CELL_*` variable.", fix);
  }
}

function checkRepeats(cells: CellGrid, context: z.RefinementCtx): void {
  const grids = gridsOf(cells);
  const seen = new Set<string>();
  for (const [index, grid] of grids.entries()) {
    const place = Array.isArray(cells) ? [index] : [];
    const repeated = Object.entries(grid).find(
      ([, values]) => typeof values !== "string" && new Set(values).size < values.length,
    );
    if (repeated) {
      complain(
        context,
        [...place, repeated[0]],
        "The same cell would run twice.",
        "Remove the repeated value.",
      );
      continue;
    }
    for (const cell of grids.length > 1 ? combinationsOf(grid) : []) {
      const key = keyOf(cell);
      if (seen.has(key)) {
        const fix = `Take \`${shorten(cellName(cell), 80)}\` out of this grid: an earlier one has it.`;
        complain(context, place, "The same cell would run twice.", fix);
        break;
      }
      seen.add(key);
    }
  }
}
