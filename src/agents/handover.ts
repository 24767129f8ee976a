import * as z from "zod";
import { agentSchema } from "../config/agents.ts";
import { commit } from "../pipeline/state/run-state.ts";
import { AGENT_FAILURES } from "../protocol/names.ts";
import { pack, unpack } from "../protocol/text/packed.ts";
import { answerContextSchema } from "./answer-context.ts";

// What the agent workflow's jobs hand to one another.

/** Made by the claim, on a machine that no agent has touched, so the later jobs can trust it. */
export const ticketSchema = z.object({
  repository: z.string(),
  issue: z.number(),
  job: z.string(),
  app: z.string(),
  name: z.string(),
  agent: agentSchema,
  limit: z.object({ minutes: z.number(), usd: z.number() }),
  context: answerContextSchema,
  /** What the agent sees, what that is compared with, and the default branch's head. */
  commits: z.object({ work: commit, base: commit, trusted: commit, replaced: commit.optional() }),
  /** Set only for the implementer. */
  branch: z.string().nullable(),
});

const failure = z.object({ cause: z.enum(AGENT_FAILURES), message: z.string(), log: z.string() });

/** Made where the agent ran, so its answer is checked again before it is posted. */
export const agentOutcomeSchema = z.object({
  answer: z.string().nullable(),
  failure: failure.nullable(),
  minutes: z.number().min(0).max(1e6),
  usd: z.number().min(0).max(1e6),
});

export type Ticket = z.output<typeof ticketSchema>;
export type AgentOutcome = z.output<typeof agentOutcomeSchema>;
export type CallFailure = z.output<typeof failure>;

/** A step's inputs are environment variables, and Linux allows one 128 KiB. */
export const LONGEST_HANDOVER = 130_000;

/** Packed, since GitHub drops a job's output if it seems to hold a secret. */
export function packOutput(value: Ticket | AgentOutcome): string {
  return pack(value);
}

export function unpackOutput<Value>(schema: z.ZodType<Value>, text: string): Value {
  return schema.parse(unpack(text));
}
