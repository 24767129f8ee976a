import * as z from "zod";
import { campaignSchema } from "../../protocol/campaigns/limits.ts";
import { ISSUE_TYPES, LOOP_NAMES, STATUSES } from "../../protocol/names.ts";
import { runSpecSchema } from "../../protocol/spec/run-spec.ts";
import { agentFailureSchema, agentsSchema } from "./agent-state.ts";
import { ledgerSchema, membershipSchema } from "./campaign-state.ts";
import { podsSchema } from "./pod-state.ts";
import { commentId, commit, failureSchema as failure, jobSchema, runSchema } from "./run-state.ts";

export type { Failure, Job } from "./run-state.ts";

// This is a stored format: records hold it. A new field needs a default, so old records still open.

const problems = z.array(
  z.object({ line: z.number(), key: z.string().optional(), message: z.string(), fix: z.string() }),
);

const plan = z.object({
  /** Null for a built-in plan until the comment that carries it is posted. */
  comment: commentId.nullable(),
  /** The first comment of a plan that spans several. */
  startsIn: commentId.nullable().default(null),
  /** Approval must come after this comment. Null until the bot has shown the plan. */
  shownIn: commentId.nullable(),
  builtin: z.boolean(),
  textDigest: z.string(),
  /** Covers the text, the spec, the hours and the commit. */
  digest: z.string(),
  spec: runSpecSchema.nullable(),
  specFromIssue: z.boolean(),
  /** A plan with problems cannot be approved, but still replaces the plan before it. */
  problems,
  gpuHours: z.number().nullable(),
  ref: z.string(),
  commit: commit.nullable(),
  /** Approving a variant puts its spec, hours, ref and commit in the fields above. */
  variants: z
    .array(
      z.object({
        name: z.string(),
        gpuHours: z.number().nullable(),
        ref: z.string(),
        commit: commit.nullable(),
      }),
    )
    .default([]),
  /** The spec with all its variants, once one has been chosen. */
  offered: runSpecSchema.nullable().default(null),
  /** A campaign's plan has its limits in place of a spec. */
  campaign: campaignSchema.optional(),
});

const approval = z.object({
  /** Null when the config's threshold approved it. */
  by: z.string().nullable(),
  variant: z.string().nullable().default(null),
  event: z.string(),
  digest: z.string(),
  /** Only the Actions bot speaks for it, and neither the timeline nor the config bears it out. */
  lapsed: z.boolean().default(false),
  gpuHours: z.number().nullable(),
  /** The campaign whose hours it uses. If it is inherited, `by` and `event` are those of that issue's approval. */
  campaign: z.number().optional(),
  isInherited: z.literal(true).optional(),
});

const submission = z.object({
  comment: commentId.nullable(),
  ref: z.string().nullable(),
  commit: commit.nullable(),
});

const judgement = z.object({
  role: z.string(),
  word: z.string(),
  passed: z.boolean(),
  comment: commentId.nullable(),
  findings: z.string(),
  /** A writer's `/review fail`, which no reconciler overrules. */
  isBinding: z.literal(true).optional(),
});

const round = submission.extend({
  /** Tells this submission from every other of the issue. */
  serial: z.number().default(0),
  verdicts: z.array(judgement),
  outcome: z.enum(["pass", "fail", "open"]),
  /** An extra reviewer appears here each time it is asked in vain. */
  misses: z.array(z.string()).default([]),
});
const loop = z.object({
  past: z.array(round),
  current: round.nullable(),
  /** The highest round that an override has allowed. */
  granted: z.number().default(0),
  /** A writer has said to go on, though the present submission failed. */
  accepted: z.boolean().default(false),
});

const block = z.object({ from: z.enum(STATUSES), options: z.record(z.string(), z.string()).optional() }).and(
  z.discriminatedUnion("reason", [
    z.object({ reason: z.literal("cap"), loop: z.enum(LOOP_NAMES), nextRound: z.number() }),
    z.object({ reason: z.literal("failure"), failure }),
    z.object({
      reason: z.literal("agent"),
      role: z.string(),
      agent: z.string(),
      failure: agentFailureSchema,
    }),
    z.object({ reason: z.literal("blocker"), comment: commentId.nullable() }),
    z.object({
      reason: z.enum(["abort", "agent-budget", "upload", "unknown-pool", "too-many-jobs", "adopted"]),
    }),
  ]),
);

const pull = z.object({
  ref: z.string(),
  stage: z.enum(["wanted", "refused", "draft", "ready"]),
  number: z.number().nullable(),
});

/** The clean-result issue. */
const draft = z.object({
  number: z.number(),
  /** The write-up that it was last brought up to date with. */
  from: commentId.nullable(),
  /** The results that it was drafted for. */
  results: commentId.nullable(),
  /** Digests of its text: as the bot wrote it, and as last seen. */
  written: z.string(),
  seen: z.string(),
  /** A digest of it with its references filled in, and whether that must be done again. */
  filled: z.string().default(""),
  owesFill: z.boolean().default(false),
  /** The newest `clean-results` label event that has been answered, and whether the label must come off. */
  labelEvent: z.string().nullable(),
  strayLabel: z.boolean(),
  published: z.boolean(),
});

const followUps = z.object({
  comment: commentId,
  proposals: z.array(
    z.object({ index: z.number(), title: z.string(), wanted: z.boolean(), issue: z.number().nullable() }),
  ),
});

/** A departure from the plan or the rules, which the clean result and `done` must mention. */
const deviation = z.object({
  kind: z.enum(["accepted", "amendment", "hot-fix", "override", "gate", "re-scope", "extension", "drop"]),
  comment: commentId.nullable(),
  text: z.string(),
  findings: z.string(),
});

export const stateSchema = z.object({
  issue: z.number(),
  status: z.enum(STATUSES),
  type: z.enum(ISSUE_TYPES).nullable(),
  closed: z.boolean(),
  /** When a record was altered or may have been deleted, if no writer has said `retry` since. */
  held: z.number().nullable(),
  capLabel: z.number().nullable(),
  /** The newest event that counted; the next job's id includes it. */
  cause: z.string(),
  text: z.object({
    digest: z.string(),
    specDigest: z.string().nullable(),
    problems,
    parent: z.number().nullable().default(null),
    /** The campaign that it names, and whether that filed it. */
    campaign: z.number().optional(),
    isFromCampaign: z.literal(true).optional(),
  }),
  clarify: z.object({
    verdict: z.enum(["clear", "blocking"]).nullable(),
    comment: commentId.nullable(),
    answered: z.boolean(),
  }),
  gate: z.object({ word: z.string(), passed: z.boolean() }).nullable(),
  /** The issue's spec when the newest plan was made, so that one spec gets one built-in plan. */
  plannedFrom: z.string().nullable(),
  plan: plan.nullable(),
  approval: approval.nullable(),
  /** The only commit that a job may run. */
  cleared: z.object({ ref: z.string(), commit }).nullable(),
  loops: z.record(z.enum(LOOP_NAMES), loop),
  jobs: z.array(jobSchema),
  run: runSchema.prefault({}),
  agents: agentsSchema.prefault({}),
  pods: podsSchema.prefault({}),
  submissions: z.number().default(0),
  /** Evidence about the present attempt, and no other. */
  attempt: z.object({
    results: commentId.nullable(),
    verification: z
      .object({ comment: commentId.nullable(), passed: z.boolean(), attested: z.boolean() })
      .nullable(),
    failure: failure.nullable(),
    /** The last sign of life from a run that somebody launched by hand. */
    handRun: z.object({ seenAt: z.number(), stale: z.boolean() }).nullable().default(null),
    /** The newest write-up of these results. */
    writeUp: z.object({ comment: commentId.nullable() }).nullable().default(null),
  }),
  /** Earlier jobs whose verified cells need not run again. */
  keepFrom: z.array(z.string()),
  /** The digest of the last spec whose every cell was verified. */
  completedSpec: z.string().nullable(),
  failures: z.object({ infra: z.number(), code: z.number() }),
  block: block.nullable(),
  /** What arrived while a job was running, and takes effect when it ends. */
  deferred: z.object({ plan: plan.nullable(), implementation: submission.nullable() }),
  /** The newest plan that was shown, for saying what the next one changes. */
  lastPlan: z
    .object({ comment: commentId.nullable(), gpuHours: z.number().nullable() })
    .nullable()
    .default(null),
  /** What `revise` asked for, until it is answered. */
  revision: z.object({ comment: commentId.nullable(), notes: z.string() }).nullable().default(null),
  hotFixLines: z.number().default(0),
  /** Why the built-in test verdict is still waiting. */
  checks: z.enum(["none", "pending", "held"]).nullable().default(null),
  pull: pull.nullable().default(null),
  /** Code-review verdicts that are not yet shown as checks. */
  unpostedChecks: z.array(z.object({ commit, passed: z.boolean(), round: z.number() })).default([]),
  draft: draft.nullable().default(null),
  /** The clean result that was published before that draft. */
  earlierResult: z.number().optional(),
  followUps: followUps.nullable().default(null),
  deviations: z.array(deviation).default([]),
  /** On a campaign, and on an experiment of one. */
  ledger: ledgerSchema.optional(),
  membership: membershipSchema.optional(),
  /** Notices that are given only once. */
  told: z.array(z.string()),
});

export type State = z.output<typeof stateSchema>;
export type Plan = z.output<typeof plan>;
export type Submission = z.output<typeof submission>;
export type Judgement = z.output<typeof judgement>;
export type Round = z.output<typeof round>;
export type Loop = z.output<typeof loop>;
export type Deviation = z.output<typeof deviation>;
export type Block = z.output<typeof block>;

export function emptyLoop(): Loop {
  return { past: [], current: null, granted: 0, accepted: false };
}

export function emptyAttempt(): State["attempt"] {
  return { results: null, verification: null, failure: null, handRun: null, writeUp: null };
}

export function initialState(issue: number): State {
  return {
    issue,
    status: "proposed",
    type: null,
    closed: false,
    held: null,
    capLabel: null,
    cause: "0",
    text: { digest: "", specDigest: null, problems: [], parent: null },
    clarify: { verdict: null, comment: null, answered: false },
    gate: null,
    plannedFrom: null,
    plan: null,
    approval: null,
    cleared: null,
    loops: {
      plan: emptyLoop(),
      "code-review": emptyLoop(),
      tests: emptyLoop(),
      interpretation: emptyLoop(),
      "final-review": emptyLoop(),
    },
    jobs: [],
    run: runSchema.parse({}),
    agents: agentsSchema.parse({}),
    pods: podsSchema.parse({}),
    submissions: 0,
    attempt: emptyAttempt(),
    keepFrom: [],
    completedSpec: null,
    failures: { infra: 0, code: 0 },
    block: null,
    deferred: { plan: null, implementation: null },
    lastPlan: null,
    revision: null,
    hotFixLines: 0,
    checks: null,
    pull: null,
    unpostedChecks: [],
    draft: null,
    followUps: null,
    deviations: [],
    told: [],
  };
}
