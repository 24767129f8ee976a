import * as z from "zod";
import { FAILURE_CLASSES, STOP_CAUSES } from "../names.ts";
import { runResultsSchema } from "../results/run-results.ts";

export const findingSchema = z.object({
  path: z.string(),
  answer: z.enum(["missing", "different", "empty", "unchecked"]),
  detail: z.string(),
});

const failureSchema = z.object({
  /** Set where the supervisor ended the job, and no step's own failure did. */
  stopped: z.enum(STOP_CAUSES).nullable(),
  class: z.enum(FAILURE_CLASSES).nullable(),
  summary: z.string(),
  /** Findings, each a line of its own. */
  problems: z.array(z.string()),
  /** Each different error of the cells, with how many had it and the first of them. */
  errors: z.array(z.object({ text: z.string(), cell: z.string(), count: z.number() })).optional(),
  /** How long the next job should wait. */
  waitMinutes: z.number().optional(),
  traceback: z.string(),
  log: z.string(),
  /** The stage whose values were at fault: it missed its `require`, or gave none for an `if`. */
  stage: z.string().nullable(),
  /** The cells that stand in the way: some titles to show, and every index unless there are too many. */
  cells: z.array(z.string()),
  indexes: z.array(z.number()),
});

/** What the GPU job hands to the job that reports. Lists are cut to fit a comment; totals are whole. */
export const jobOutcomeSchema = z.object({
  host: z.object({ name: z.string(), label: z.string().nullable() }),
  /** What that host holds which the next job could use. */
  left: z.enum(["files", "checkpoints"]).nullable(),
  /** The job rents its machine, and no cell has started there. */
  isUntouched: z.boolean().default(false),
  workFolder: z.string(),
  /** Where the files went, in words. */
  stores: z.array(z.string()),
  /** The cells that the spec has. `results` counts those that are known to have finished. */
  cellCount: z.number(),
  /** Cells that finished, and that the job was stopped before checking. */
  unverified: z.number(),
  /** Which part of the run this was, unless it was the job that ends it. */
  part: z.string().nullable(),
  results: runResultsSchema,
  /** The indexes of the cells whose steps failed in this job, as many as fit. */
  failed: z.array(z.number()).optional(),
  /** The keys of the cells that finished and verified, unless there are too many. */
  finished: z.array(z.string()).optional(),
  /** How many cells are pruned. */
  pruned: z.number().optional(),
  /** The winners of each stage with `from`, as a marker's attribute. */
  picks: z.string().optional(),
  /** What a cell of each stage took. */
  costs: z.record(z.string(), z.object({ seconds: z.number(), gpuSeconds: z.number() })).optional(),
  /** What earlier jobs that never reported had really used, by their files on this host. */
  lostHours: z.array(z.object({ job: z.string(), hours: z.number() })).optional(),
  /** The paths of what is ready to go to the results branch. */
  staged: z.object({ results: z.string(), figures: z.array(z.string()) }).nullable(),
  /** Where the logs of the cells that failed or were stopped are, as many as fit. */
  logs: z.array(z.object({ cell: z.string(), location: z.string() })).optional(),
  cancelled: z.boolean(),
  /** What may make the results other than they seem, each a line of its own. */
  warnings: z.array(z.string()).default([]),
  failure: failureSchema.nullable(),
  verification: z
    .object({
      fileCount: z.number(),
      bytes: z.number(),
      findingCount: z.number(),
      findings: z.array(findingSchema.extend({ cell: z.string() })),
      /** Of the cells with findings, unless there are too many. */
      indexes: z.array(z.number()),
      files: z.array(
        z.object({ path: z.string(), size: z.number(), sha256: z.string(), url: z.string().nullable() }),
      ),
    })
    .nullable(),
});

export type JobOutcome = z.output<typeof jobOutcomeSchema>;
export type JobFailure = z.output<typeof failureSchema>;
export type Verification = NonNullable<JobOutcome["verification"]>;
