import * as z from "zod";
import { MOST_FINDINGS, RULINGS, SEVERITIES } from "../protocol/reviews/findings.ts";
import { verdictWords } from "../protocol/reviews/verdicts.ts";

// The descriptions are read by the model. Defaults are for `command` agents: a model is asked for every field.

const prose = (description: string): z.ZodDefault<z.ZodString> =>
  z.string().default("").describe(description);
const required = (description: string): z.ZodString =>
  z.string().regex(/\S/, "must not be empty").describe(description);
const list = (description: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).max(40).default([]).describe(description);

function verdictOf(role: string): z.ZodType<string> {
  const upper = (value: unknown): unknown => (typeof value === "string" ? value.trim().toUpperCase() : value);
  return z.preprocess(upper, z.enum(verdictWords(role)));
}

export const clarifyAnswer = z.object({
  summary: prose("What you understand the issue to ask for, in two or three sentences."),
  questions: z
    .array(
      z.object({
        question: required("One question."),
        why: prose("What would be done differently, depending on the answer."),
        suggestion: prose("The answer that you would choose."),
      }),
    )
    .max(7)
    .default([])
    .describe("Only questions that block planning. Empty if the verdict is CLEAR."),
  assumptions: list("What you take for granted instead of asking."),
  verdict: verdictOf("clarify"),
});

const score = z.object({
  reason: prose("One sentence of evidence."),
  score: z.number().int().min(1).max(5).describe("From 1 to 5. Higher favours running it."),
});

export const gateAnswer = z.object({
  scores: z.object({
    information_value: score,
    de_risking: score,
    strategic_fit: score,
    feedback_speed: score,
    opportunity_cost: score,
  }),
  summary: prose("The consideration that decides it, in one paragraph."),
  changes: list("For MODIFY, the changes that would make it RUN. For SKIP, what to do instead."),
  verdict: verdictOf("gate"),
});

export const planAnswer = z.object({
  plan: required("The plan, in Markdown, without its run spec."),
  spec: prose(
    "The run spec as YAML, without a fence. Empty keeps the issue's spec, or means that no job runs.",
  ),
  gpu_hours: z
    .number()
    .min(0)
    .nullable()
    .default(null)
    .describe("The cost of a plan that has no run spec. Otherwise null."),
});

export const implementationAnswer = z.object({
  subject: prose("The commit's subject: imperative, and under 70 characters."),
  done: required("What you changed, file by file, and what you did about each earlier finding. Markdown."),
  considered: prose("What you considered and did not do, and why."),
  verify: prose("The commands that check the work, and what each printed when you ran it."),
  needs_a_person: prose("Guesses, departures from the plan, and what you could not test."),
});

const finding = z.object({
  id: prose(
    "A few words with hyphens that name the problem. Reuse an earlier round's id for the same problem.",
  ),
  severity: z.enum(SEVERITIES),
  place: required("Where it is: `path:line`, or a section or sentence."),
  title: required("The problem, in one line."),
  detail: prose("The evidence, the consequence, and the smallest fix. Markdown."),
});

export const reviewAnswer = (role: string) =>
  z.object({
    summary: prose("What you checked and how, and what you could not check. Markdown."),
    findings: z.array(finding).max(MOST_FINDINGS).default([]).describe("The gravest first."),
    verdict: verdictOf(role),
  });

export const rulingAnswer = (role: string) =>
  z.object({
    rulings: z
      .array(
        z.object({
          id: required("The id of a finding that a reviewer raised."),
          reason: prose("What you saw when you checked it."),
          ruling: z.enum(RULINGS),
        }),
      )
      .default([])
      .describe("One for each finding of this round, and no others."),
    summary: prose("Why the reviewers disagreed, and what decides it."),
    verdict: verdictOf(role),
  });

export const writeUpAnswer = z.object({
  title: required("The finding as one claim, without the confidence."),
  confidence: z.enum(["LOW", "MODERATE", "HIGH"]),
  body: required("The write-up in Markdown, from `## TL;DR` on."),
});

export const followUpsAnswer = z.object({
  proposals: z
    .array(
      z.object({
        title: required("The child issue's title."),
        body: required("The hypothesis, what would refute it, what changes, and what follows either way."),
        spec: prose("The child's run spec as YAML, without a fence. Empty inherits this issue's."),
        gpu_hours: z.number().min(0),
        information: z
          .number()
          .min(1)
          .max(10)
          .describe("From 1 to 10: how much it would change what is believed."),
      }),
    )
    .min(1)
    .max(8),
});

export const nextExperimentsAnswer = z.object({
  reasoning: prose(
    "What the ledger shows so far, and why these come next or why the question is answered. Markdown.",
  ),
  answered: z.boolean().default(false).describe("True ends the campaign. Then propose nothing."),
  proposals: z
    .array(
      z.object({
        title: required("The experiment's title."),
        hypothesis: required("One sentence that the result could refute."),
        body: prose("What changes, why, and any code that must be written."),
        spec: required("Its run spec as YAML, without a fence."),
      }),
    )
    .max(8)
    .default([])
    .describe("Empty waits for the experiments that are under way."),
});

/** Codex's structured output wants every field required, and no defaults. */
export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io: "output",
    override: ({ jsonSchema }) => {
      for (const key of ["default", "pattern"] as const) delete jsonSchema[key];
    },
  });
  return rest;
}
