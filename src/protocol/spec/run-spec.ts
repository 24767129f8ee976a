import * as z from "zod";
import { countSampled } from "../search/sampling.ts";
import { complain, keys, numeric, quoted, suggested, wholeNumber } from "../text/validate.ts";
import type { Path } from "../text/yaml.ts";
import { MAX_CELLS } from "./cells.ts";
import { compareSchema, comparisons, STAGE_KEYS, shellCommand, stageSchema } from "./spec-keys.ts";
import { comparisonField, subjectOf } from "./stages.ts";

export { nameSchema } from "./spec-keys.ts";

const REF_FIX = "Name a branch, tag or commit of this repository, as in `main` or `feature/lora`.";
/**
 * The characters that git allows in a branch, which leaves no revision expression and no `owner:branch`
 * from a fork. Nor can it be an option, or a pull request's head.
 */
export const refSchema = z
  .string(REF_FIX)
  .regex(
    /^(?![-./]|@$|(?:refs\/)?pull\/\d|.*(?:\.\.|@\{))(?:(?![\s~^:?*[\\])[!-~\u00A1-\uFFFF]){1,255}$/,
    REF_FIX,
  );

const NEEDS_FIX = "List paths and URLs, as in `needs: [data/train.jsonl]`.";
const URL_FIX = "Use a path, or a URL that starts with `hf://`, `s3://`, `epm://`, `https://` or `http://`.";
const INPUT_FIX = "Write `epm://ISSUE` or `epm://ISSUE/STAGE`, as in `epm://81/sweep`.";
export const ISSUE_INPUT = /^epm:\/\/(\d{1,9})(?:\/([A-Za-z][\w-]{0,39}))?\/?$/;
const need = z
  .string(NEEDS_FIX)
  .regex(/^.{1,300}$/, NEEDS_FIX)
  .refine((text) => !text.includes("://") || /^(?:hf|s3|epm|https?):\/\/./.test(text), URL_FIX)
  .refine((text) => !text.startsWith("epm://") || ISSUE_INPUT.test(text), INPUT_FIX);

const REUSE_FIX = "List up to 10 issues by number, without `#`, as in `reuse: [7]`.";
const issueNumber = wholeNumber(1, 999_999_999, REUSE_FIX);

const HOURS_FIX = "Give the GPU-hours of the whole run as a number, as in `gpu_hours: 2.5`.";
const STAGES_FIX = "List from 1 to 20 stages, each with a `name` and `steps`.";
const VARIANTS_FIX =
  "Name each variant and the keys that it changes, as in `{ a: {}, b: { gpu_hours: 8 } }`.";

const overrides = keys({
  gpu_hours: numeric(z.number(HOURS_FIX).min(0, HOURS_FIX).max(100_000, HOURS_FIX)).describe(
    "The GPU-hours of the whole run. This is the figure that is approved.",
  ),
  ref: refSchema.describe("The branch, tag or commit to run. Default: `issue-N`."),
  base: refSchema.describe("What `ref` is reviewed against. Default: the default branch."),
  setup: shellCommand.describe("A command run once in each job's checkout, before its first cell."),
  needs: z.array(need, NEEDS_FIX).describe("Paths and URLs that must exist before a GPU is taken."),
  reuse: z
    .array(issueNumber, REUSE_FIX)
    .max(10, REUSE_FIX)
    .describe(
      "Issues to [take identical cells from](../guides/saving-gpu-hours.md#other-issues). Default: the parent, if there is one.",
    ),
  ...STAGE_KEYS,
  stages: z
    .array(stageSchema, STAGES_FIX)
    .min(1, STAGES_FIX)
    .max(20, STAGES_FIX)
    .describe("Stages, run in order, in place of `steps`."),
  compare: compareSchema.describe(
    "The [question](../guides/comparing.md): a `metric` and its `goal`, and optionally a `baseline`, `paired`, `margin` and `unit`.",
  ),
  criteria: comparisons.describe(
    "Comparisons that a metric should meet. They are reported, and never block.",
  ),
});

const variantName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,39}$/, "Use at most 40 letters, digits, `_` and `-`.");

const fields = keys({
  ...overrides.partial().shape,
  gpu_hours: overrides.shape.gpu_hours,
  cells: STAGE_KEYS.cells.default({}),
  gpus_per_cell: STAGE_KEYS.gpus_per_cell.default(1),
  delivers: STAGE_KEYS.delivers.default([]),
  variants: z
    .record(variantName, overrides.partial().nullable(), VARIANTS_FIX)
    .refine(
      (all) => Object.keys(all).length > 0 && Object.keys(all).length <= 10,
      "Offer from 1 to 10 variants.",
    )
    .describe("Alternatives to choose from at approval. Each replaces some keys, and stages by name.")
    .optional(),
});

export type RunSpec = z.output<typeof fields>;

export const runSpecSchema = fields.superRefine((spec, context) => {
  // A misspelt key has been reported already, with the better fix.
  if (context.issues.length > 0) return;
  checkStages(spec, [], context);
  for (const name of context.issues.length > 0 ? [] : Object.keys(spec.variants ?? {}))
    checkStages(resolveVariant(spec, name), ["variants", name], context);
});

/** The spec as it runs: with one variant's keys in place, and no choice left. */
export function resolveVariant({ variants, ...spec }: RunSpec, name: string): RunSpec {
  const variant = variants?.[name];
  if (!variant?.stages || !spec.stages) return { ...spec, ...variant };
  const stages = new Map(spec.stages.map((stage) => [stage.name, stage]));
  for (const stage of variant.stages) stages.set(stage.name, { ...stages.get(stage.name), ...stage });
  return { ...spec, ...variant, stages: [...stages.values()] };
}

function checkStages(spec: RunSpec, variant: Path, context: z.RefinementCtx): void {
  const say = (path: Path, problem: string, fix: string): void =>
    complain(context, variant.length > 0 ? variant : path, problem, fix);
  const sizes = (spec.stages ?? [{}]).map((own: Partial<NonNullable<RunSpec["stages"]>[number]>) => {
    const { cells, samples, from } = { ...spec, ...own };
    return countSampled(cells, samples) * (from ? from.best + (from.also?.length ?? 0) : 1);
  });
  if (sizes.reduce((sum, size) => sum + size) > MAX_CELLS) {
    const [key, subject] = spec.stages ? ["stages", "The stages have"] : ["samples", "That makes"];
    say(
      [key],
      `${subject} over 10,000 cells${spec.stages ? " together" : ""}.`,
      "Split the sweep over several issues.",
    );
  }
  if (!spec.stages) {
    if (!spec.steps)
      say(
        ["steps"],
        "A value is missing.",
        "Name a shell command, as in `steps: { train: python3 train.py }`, or list `stages`.",
      );
    return;
  }
  for (const key of ["steps", "require", "prune"] as const) {
    if (spec[key])
      say([key], `A spec with \`stages\` has no \`${key}\` of its own.`, "Move it into a stage.");
  }
  const names = spec.stages.map(({ name }) => name);
  for (const [index, stage] of spec.stages.entries()) {
    const earlier = names.slice(0, index);
    if (earlier.some((name) => name.toLowerCase() === stage.name.toLowerCase()))
      say(["stages", index, "name"], "Two stages have this name.", "Rename one.");
    if (!stage.steps)
      say(
        ["stages", index],
        `The stage \`${stage.name}\` has no \`steps\`.`,
        "Add them, or correct its name.",
      );
    const named: [Path, string][] = (stage.reads ?? []).map((name, at) => [["reads", at], name]);
    if (stage.from) named.push([["from", "stage"], stage.from.stage]);
    for (const [path, name] of named.filter(([, name]) => !earlier.includes(name))) {
      const fix = index > 0 ? `Use ${suggested(name, earlier)}.` : "Remove it from the first stage.";
      say(["stages", index, ...path], "This names no earlier stage.", fix);
    }
    for (const key of Object.keys(stage.if ?? {})) {
      if (earlier.includes(subjectOf(key, names).stage ?? "") || comparisonField(spec, key)) continue;
      const fix =
        index > 0 ? `Write \`STAGE.metric\`, with ${quoted(earlier)}.` : "Remove it from the first stage.";
      say(["stages", index, "if", key], "This names no earlier stage.", fix);
    }
    for (const key of Object.keys(stage.require ?? {})) {
      if (names.indexOf(subjectOf(key, names).stage ?? "") > index)
        say(["stages", index, "require", key], "This names a later stage.", "Move it to that stage.");
    }
  }
}

/** What could be approved: each variant, or else the spec itself. */
export function choicesOf(spec: RunSpec): { variant: string | null; spec: RunSpec }[] {
  const names = Object.keys(spec.variants ?? {});
  if (names.length === 0) return [{ variant: null, spec }];
  return names.map((variant) => ({ variant, spec: resolveVariant(spec, variant) }));
}
