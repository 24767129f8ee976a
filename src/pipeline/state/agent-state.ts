import * as z from "zod";
import {
  AGENT_FAILURES,
  AGENT_WORKFLOW_FILE,
  POD_WORKFLOW_FILE,
  REAPER_WORKFLOW_FILE,
  WORKFLOW_FILE,
  type WorkflowFile,
} from "../../protocol/names.ts";
import type { Reaper } from "./pod-state.ts";
import { commentId, type Job, jobSchema } from "./run-state.ts";

// The parts of the state that follow agents. Like the rest, a new field needs a default.

const amount = z.object({ minutes: z.number(), usd: z.number() });

/** One call of an agent. It is dropped from the state once it has reported or its run has ended. */
export const agentJobSchema = jobSchema
  .pick({
    id: true,
    wantedAt: true,
    waits: true,
    labels: true,
    timeoutMinutes: true,
    claim: true,
    isOverdue: true,
    cancelledAt: true,
    orphan: true,
    reported: true,
    ended: true,
  })
  .extend({
    role: z.string(),
    agent: z.string(),
    subject: z.string(),
    limit: amount,
    /** Whether it costs money for certain, and so is charged its limit if it never reports. */
    isMetered: z.boolean(),
  });

export const agentFailureSchema = z.object({
  cause: z.enum([...AGENT_FAILURES, "lost", "never-started", "timed-out", "refused", "not-counted"]),
  comment: commentId.nullable(),
  detail: z.string(),
});

export const agentsSchema = z.object({
  jobs: z.array(agentJobSchema).default([]),
  calls: z.number().default(0),
  spent: amount.default({ minutes: 0, usd: 0 }),
  /** For each role, how its jobs on the newest subject have ended. */
  asked: z
    .record(z.string(), z.object({ subject: z.string(), tries: z.number(), failure: agentFailureSchema }))
    .default({}),
  /** A writer's own issue needs no leave. Anyone else's does, and so does one that predates the bot. */
  leave: z.enum(["unasked", "needed", "given"]).default("unasked"),
  /** A writer has allowed one call beyond the budget. */
  hasExtraCall: z.boolean().default(false),
  /** The result was promoted while an agent had the `follow-ups` role. */
  owesProposals: z.boolean().default(false),
});

export type Amount = z.output<typeof amount>;
export type AgentJob = z.output<typeof agentJobSchema>;
export type AgentFailure = z.output<typeof agentFailureSchema>;
/** GPU and agent jobs are dispatched, claimed, watched and cancelled alike. */
export type AnyJob = Job | AgentJob;

export function isAgentJob(job: AnyJob): job is AgentJob {
  return "role" in job;
}

/** Whatever the engine starts a workflow run for. */
export type Dispatchable = AnyJob | Reaper;

export function isReaper(job: Dispatchable): job is Reaper {
  return "reaps" in job;
}

export function workflowOf(job: Dispatchable): WorkflowFile {
  if (isReaper(job)) return REAPER_WORKFLOW_FILE;
  return isAgentJob(job) ? AGENT_WORKFLOW_FILE : job.inRentedPool ? POD_WORKFLOW_FILE : WORKFLOW_FILE;
}

/** The run that has taken the job, or at least its rental. */
export function claimedRun(job: Dispatchable): string | null {
  if (isReaper(job)) return null;
  return (job.claim ?? (isAgentJob(job) ? null : job.pod?.claim))?.run ?? null;
}
