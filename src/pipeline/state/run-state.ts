import * as z from "zod";
import { FAILURE_CLASSES, STOP_CAUSES } from "../../protocol/names.ts";
import { podSchema } from "./pod-state.ts";

// The parts of the state that follow a run. Like the rest, a new field needs a default.

export const commentId = z.string().regex(/^\d{1,30}$/);
export const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/** One workflow run on one machine. */
export const jobSchema = z.object({
  id: z.string().regex(/^[\w-]{1,120}$/),
  wantedAt: z.number(),
  /** For a slot in its pool. It is not dispatched until it has one. */
  waits: z.boolean().default(false),
  planDigest: z.string().default(""),
  commit,
  course: z.string().default(""),
  leg: z.number().default(0),
  stages: z.array(z.string()).default([]),
  /** Which of the leg's machines this is, from 0. */
  machine: z.number().default(0),
  machines: z.number().default(1),
  pool: z.string().default(""),
  labels: z.array(z.string()).default([]),
  /** Its pool is rented. Without a `pod` it only gathers, on the helper runner. */
  inRentedPool: z.boolean().default(false),
  pod: podSchema.nullable().default(null),
  /** The job before it, whose files are on that host and nowhere else. */
  recovers: z.object({ job: z.string(), host: z.string() }).nullable().default(null),
  /** The most that it can hold, which is what it is charged for if it never reports. */
  gpus: z.number(),
  /** Its share of the hours left, the extension which that includes, and what the whole is as a multiple of that share. */
  allowance: z
    .object({ hours: z.number(), extension: z.number(), sharedBy: z.number() })
    .default({ hours: 0, extension: 0, sharedBy: 1 }),
  timeoutMinutes: z.number().default(0),
  claim: z.object({ comment: commentId, run: z.string(), at: z.number() }).nullable().default(null),
  /** People have been told that no runner has taken it. */
  isOverdue: z.boolean().default(false),
  cancelledAt: z.number().nullable().default(null),
  /** It launched, but its record is lost. Its hours count and its results do not. */
  orphan: z.boolean().default(false),
  /** It has posted every marker it owes. */
  reported: z.boolean().default(false),
  /** Its workflow run is over. */
  ended: z.boolean().default(false),
  gpuHours: z.number().nullable().default(null),
  host: z.object({ name: z.string(), label: z.string().nullable() }).nullable().default(null),
  /** What its host holds that the next job could use: finished files not in the store, or work to resume. */
  left: z.enum(["files", "checkpoints"]).nullable().default(null),
});

export const failureSchema = z.object({
  cause: z.enum([
    "reported",
    "lost",
    "never-started",
    "never-joined",
    "cancelled",
    "timed-out",
    "refused",
    ...STOP_CAUSES,
  ]),
  class: z.enum(FAILURE_CLASSES).nullable(),
  comment: commentId.nullable(),
  /** GitHub's word on it, or the stage whose values were at fault. */
  detail: z.string(),
  /** The indexes of the cells that stand in the way. Empty if giving cells up would not help. */
  cells: z.array(z.number()).default([]),
  /** For a rate limit or an outage: no next job starts by itself before this. */
  retryAt: z.number().optional(),
});

export const runSchema = z.object({
  /** The hours that were used before this plan was approved, and those added to it since. */
  baseline: z.number().default(0),
  extension: z.number().default(0),
  /** How many jobs the issue had before this approval. */
  firstJob: z.number().default(0),
  drops: z.array(z.object({ cells: z.string(), reason: z.string() })).default([]),
  /** Stages whose missed `require` a writer has accepted. */
  waived: z.array(z.string()).default([]),
  missed: z.object({ stage: z.string(), commit }).nullable().default(null),
  failedCells: z.array(z.number()).default([]),
  /** The winners that the last job to report took, for each stage with `from`. */
  picks: z.record(z.string(), z.array(z.number())).optional(),
  /** What was asked when results first came in. */
  firstLook: z
    .object({ question: z.string().nullable(), cells: z.string(), run: z.string() })
    .nullable()
    .default(null),
  retryAt: z.number().optional(),
  queuedAt: z.number().nullable().default(null),
  /** How often everything, or one stage, was started afresh. Both are part of a cell's identity. */
  series: z.number().default(0),
  redone: z.record(z.string(), z.number()).default({}),
  /** How far the run has got, and a digest of what that holds for. */
  course: z.string().default(""),
  leg: z.number().default(0),
  machinesDone: z.array(z.number()).default([]),
});

export type Job = z.output<typeof jobSchema>;
export type Failure = z.output<typeof failureSchema>;
export type Run = z.output<typeof runSchema>;
