import { z } from "zod";
import { FAILURE_CLASSES } from "./names.ts";

export const findingSchema = z.object({
  path: z.string(),
  answer: z.enum(["missing", "different", "empty", "unchecked"]),
  detail: z.string(),
});

/** What the GPU job hands to the job that reports. Lists are cut to fit a comment; totals are whole. */
export const jobOutcomeSchema = z.object({
  commit: z.string(),
  gpuHours: z.number(),
  workFolder: z.string(),
  storeFolder: z.string(),
  cellCount: z.number(),
  finishedCount: z.number(),
  cells: z.array(
    z.object({
      name: z.string(),
      commit: z.string(),
      kept: z.boolean(),
      metrics: z.record(z.string(), z.string()),
    }),
  ),
  cancelled: z.boolean(),
  failure: z
    .object({
      class: z.enum(FAILURE_CLASSES),
      summary: z.string(),
      log: z.string(),
      cells: z.array(z.string()),
    })
    .nullable(),
  verification: z
    .object({
      fileCount: z.number(),
      bytes: z.number(),
      findingCount: z.number(),
      findings: z.array(findingSchema.extend({ cell: z.string() })),
      files: z.array(z.object({ path: z.string(), size: z.number(), sha256: z.string() })),
    })
    .nullable(),
});

export type JobOutcome = z.output<typeof jobOutcomeSchema>;
export type Verification = NonNullable<JobOutcome["verification"]>;
