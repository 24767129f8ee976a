import * as z from "zod";
import { findingSchema } from "../../protocol/campaigns/findings.ts";
import { commentId } from "./run-state.ts";

// The parts of the state that follow a campaign, on its own issue and on its experiments'.

const cost = z.object({ hours: z.number(), usd: z.number() });

/** An experiment asks for hours. `id` is the time at which it did, and is also the id of the reservation. */
const request = cost.extend({ id: z.number() });

/** `used` is null while it is held. */
const reservation = request.extend({ used: cost.nullable() });

const MISFITS = [
  "no-campaign",
  "not-approved",
  "just-filed",
  "ended",
  "author",
  "approver",
  "edited",
  "no-spec",
  "variants",
  "too-large",
  "too-dear",
  "pool",
  "compare",
  "full",
  "taken-back",
] as const;

const forPlan = { campaign: z.number(), plan: z.string() };

export const membershipSchema = z.object({
  campaign: z.number(),
  /** Why the campaign does not approve the plan. */
  misfit: z.enum(MISFITS).nullable(),
  /** An outsider's issue gets no label, so the campaign never reads it. */
  isListed: z.boolean(),
  request: request.extend(forPlan).nullable(),
  lastRequest: z.number(),
  /** What it has taken, with what the issue had used by then. */
  reservations: z.array(
    reservation.extend({
      ...forPlan,
      before: cost.extend({ jobs: z.number() }),
      /** Records are missing, so nothing more starts under it. */
      isVoid: z.boolean(),
      returnedAt: z.number().nullable(),
    }),
  ),
  /** A digest of the spec and the commit that the campaign last approved. */
  lastApproved: z.string().nullable(),
});

const ENTRY_STAGES = [
  "preparing",
  "waiting",
  "running",
  "needs-person",
  "failed",
  "stopped",
  "finished",
  "deleted",
] as const;

/** One experiment of the ledger. */
const entry = z.object({
  issue: z.number(),
  hypothesis: z.string(),
  stage: z.enum(ENTRY_STAGES),
  changedAt: z.number(),
  /** The last comment that was read there. */
  seen: z.string(),
  /** A digest of its spec, if the campaign filed it. */
  filed: z.string().nullable(),
  request: request.nullable(),
  /** It is under way, but its next step is up to a person. */
  awaitsPerson: z.boolean(),
  /** Its hours are granted, and it has yet to take them. */
  isUntaken: z.boolean(),
  /** `isPresumed`: what it used cannot be told, so all of it is charged. */
  reservations: z.array(reservation.extend({ isPresumed: z.boolean() })),
  results: commentId.nullable(),
  finding: findingSchema.nullable(),
  /** It has a `compare`, which its results could not answer. */
  isUnanswered: z.literal(true).optional(),
  comparisons: z.number(),
  /** What became of its claim to be the best: a confirmation is owed, is that issue, or cannot be had. */
  claim: z.union([z.literal("owed"), z.number(), z.object({ reason: z.string() })]).nullable(),
  /** For a confirmation: the experiment and the commit. */
  confirms: z.object({ issue: z.number(), commit: z.string() }).nullable(),
});

export const ENDINGS = ["hours", "dollars", "days", "stopped", "answered", "gave-up", "experiments"] as const;

export const ledgerSchema = z.object({
  /** The approval that its days are counted from. */
  approval: z.string(),
  startedAt: z.number(),
  stoppedAt: z.number(),
  /** Why no more experiments start. */
  ending: z.enum(ENDINGS).nullable(),
  entries: z.array(entry),
  /** In the order in which they ended. Only a confirmation's first results count. */
  confirmations: z.array(
    z.object({
      issue: z.number(),
      of: z.number(),
      results: commentId,
      finding: findingSchema.nullable(),
      holds: z.boolean(),
    }),
  ),
  /** What the role was last asked about, whether it has yet to answer, and how often it was asked that again. */
  question: z.object({ about: z.string(), isOpen: z.boolean(), repeats: z.number().optional() }),
  /** Why proposals of its last answer could not be filed. */
  unfiled: z.array(z.string()).optional(),
  /** Its proposals that are not filed yet. */
  proposals: z.array(z.object({ comment: commentId, index: z.number(), text: z.string() })),
});

export type Cost = z.output<typeof cost>;
export type Membership = z.output<typeof membershipSchema>;
export type Misfit = (typeof MISFITS)[number];
export type Entry = z.output<typeof entry>;
export type Ledger = z.output<typeof ledgerSchema>;
export type Ending = (typeof ENDINGS)[number];

export function emptyEntry(issue: number, now: number): Entry {
  return {
    issue,
    hypothesis: "",
    stage: "preparing",
    changedAt: now,
    seen: "",
    filed: null,
    request: null,
    awaitsPerson: false,
    isUntaken: false,
    reservations: [],
    results: null,
    finding: null,
    comparisons: 0,
    claim: null,
    confirms: null,
  };
}
