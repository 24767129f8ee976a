import { z } from "zod";
import { FAILURE_CLASSES } from "./names.ts";
import { runResultsSchema } from "./run-results.ts";

export const findingSchema = z.object({
  path: z.string(),
  answer: z.enum(["missing", "different", "empty", "unchecked"]),
  detail: z.string(),
});

/** What the GPU job hands to the job that reports. Lists are cut to fit a comment; totals are whole. */
export const jobOutcomeSchema = z.object({
  workFolder: z.string(),
  storeFolder: z.string(),
  /** The cells that the spec has. `results` holds those that finished. */
  cellCount: z.number(),
  results: runResultsSchema,
  /** The paths of what is ready to go to the results branch. */
  staged: z.object({ results: z.string(), figures: z.array(z.string()) }).nullable(),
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
