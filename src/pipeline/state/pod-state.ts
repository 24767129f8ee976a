import * as z from "zod";
import { PROVIDERS } from "../../config/providers/index.ts";

// The parts of the state that follow rented machines. Like the rest, a new field needs a default.

const time = z.number().nullable().default(null);

/** The machine that one job rents. Its terms are fixed when the job is wanted. */
export const podSchema = z.object({
  provider: z.enum(PROVIDERS),
  shape: z.string(),
  maxUsdPerHour: z.number(),
  /** What its stopped volume costs a month. */
  storageUsd: z.number(),
  bootMinutes: z.number(),
  keepHours: z.number(),
  /** What a month's budget sets aside for it, until it is billed. */
  estimate: z.number(),
  /** A digest of its job's work and hardware. A later job with the same may go back to it. */
  purpose: z.string().default(""),
  /** An earlier job left it stopped. Its name comes from the job that rented it. */
  takenOver: z.object({ rentedFor: z.string(), stoppedAt: z.number() }).optional(),
  /** The next job is waiting to take it over, which ends a hold. */
  isNeeded: z.boolean().optional(),
  /** A later job has taken it over, so it is `gone` only from this one. */
  isPassedOn: z.boolean().optional(),
  /** It was taken over, and did not start or failed the preflight. */
  wasNoUse: z.boolean().optional(),
  /** The one run that may rent it. */
  claim: z.object({ comment: z.string(), run: z.string(), at: z.number() }).nullable().default(null),
  name: z.string().default(""),
  stage: z.enum(["wanted", "requested", "pending", "running", "stopped", "gone"]).default("wanted"),
  hardware: z.string().default(""),
  usdPerHour: z.number().nullable().default(null),
  since: time,
  /** What deleting it would lose. Before a `launch`, no step has run on it. */
  holds: z.enum(["no-launch", "files", "nothing"]).default("no-launch"),
  idleSince: time,
  isDiscarded: z.boolean().default(false),
  hours: z.number().default(0),
  usd: z.number().default(0),
  /** When it stopped running, which is the month that its dollars count in. */
  billedAt: time,
  /** The end of its run has called for the reaper. */
  sawEnd: z.boolean().default(false),
  reapAt: time,
  /** How many reapers have been sent while it needed one. */
  tries: z.number().default(0),
});

export const podsSchema = z.object({
  /** A writer's `keep-running` label is on the issue. */
  keeps: z.boolean().default(false),
  reapers: z.number().default(0),
  reaper: z
    .object({ id: z.string(), wantedAt: z.number(), reaps: z.literal(true) })
    .nullable()
    .default(null),
});

export type Pod = z.output<typeof podSchema>;

/** The reaper claims nothing and reports to no job: running it twice does no harm. */
export type Reaper = NonNullable<z.output<typeof podsSchema>["reaper"]>;
