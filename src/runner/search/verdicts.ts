import * as z from "zod";
import { prunedSchema } from "../../protocol/results/table.ts";

// These are stored formats: in a cell's manifest, and beside its output folder.

/** The curve that a cell was judged by, for the jobs that judge other cells later. */
export const judgedCurveSchema = z.object({
  metric: z.string(),
  total: z.number().optional(),
  /** Of the step that reported it. Empty unless that passed. */
  key: z.string(),
  points: z.array(z.tuple([z.number(), z.number()])),
});

export const verdictSchema = prunedSchema.extend({
  /** A digest of the stage's `prune`. */
  rule: z.string(),
  /** Digests of the cells that it lost to. It is pruned for as long as the stage has them all. */
  rivals: z.array(z.string()),
  /** The key of the step that reported, and the code that the steps up to it name. No later step ran. */
  key: z.string(),
  code: z.string(),
  seconds: z.number(),
  gpuSeconds: z.number(),
});

export type JudgedCurve = z.output<typeof judgedCurveSchema>;
export type Verdict = z.output<typeof verdictSchema>;
