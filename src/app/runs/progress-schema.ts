import * as z from "zod";
import { MOST_FAILED_NAMED, type Progress } from "../../protocol/runs/progress.ts";

// The App's words carry more weight than a job's, so a job sends numbers and names, and never a comment.
// A text that the comment shows outside a code span is held to a pattern here.

const count = z.number().int().min(0);
const name = z.string().transform((text) => text.slice(0, 500));
const gpus = z.array(z.string().regex(/^[\w:/-]{1,80}$/)).max(4_096);

export const progressSchema: z.ZodType<Progress> = z.object({
  at: z.number().min(0).max(1e14),
  phase: z.enum(["checking", "setup", "fetching", "waiting", "running", "uploading", "stopping", "ended"]),
  stage: name.nullable(),
  done: count,
  failed: count,
  failedCells: z.array(name).max(MOST_FAILED_NAMED).optional(),
  total: count,
  fraction: z.number().transform((share) => Math.min(1, Math.max(0, share))),
  secondsLeft: z.number().nullable(),
  jobHours: z.number(),
  stoppedOn: z.object({ name: z.string().max(200), label: z.string().max(200).nullable() }).optional(),
  budget: z.object({ used: z.number(), approved: z.number(), forecast: z.number().nullable() }),
  cells: z
    .array(
      z.object({
        title: name,
        gpus,
        utilization: z.number().nullable(),
        step: z.number().nullable(),
        total: z.number().nullable(),
        loss: z.union([z.number(), z.string().regex(/^-?(?:nan|inf(?:inity)?)$/i)]).nullable(),
        curve: z.array(z.tuple([z.number(), z.number()])).max(128),
      }),
    )
    .max(32),
  busyGpus: gpus,
  queued: z
    .array(z.object({ id: z.string().regex(/^\d{1,20}$/), reason: name }))
    .max(32)
    .optional(),
  uploads: z.object({ waiting: count, faulty: count, bytesPerSecond: z.number().nullable() }),
  fullDisks: z.array(z.object({ path: name, freeBytes: z.number() })).max(32),
});
