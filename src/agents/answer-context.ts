import * as z from "zod";

/** What checking and writing out an answer needs to know about the issue. */
export const answerContextSchema = z.object({
  role: z.string(),
  /** The one marker that the job owes. */
  kind: z.string(),
  repositoryUrl: z.string(),
  /** The names that a run spec may use. */
  pools: z.array(z.string()),
  stores: z.array(z.string()),
  shapes: z.array(z.string()).default([]),
  /** The ids of this round's findings, for a reconciler. */
  raised: z.array(z.string()),
  /** A failing review of this round gave no ids, so a reconciler may fail it without upholding one. */
  hasLooseObjections: z.boolean(),
});

export type AnswerContext = z.output<typeof answerContextSchema>;

/** Its message is addressed to the agent, which gets one more try. */
export class InvalidAnswer extends Error {}
