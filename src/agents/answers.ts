import type * as z from "zod";
import { isReconciler } from "../config/roles.ts";
import { sanitize } from "../messages/text/sanitize.ts";
import { type MarkerDraft, parseMarkers } from "../protocol/comments/markers.ts";
import { familyOf } from "../protocol/reviews/verdicts.ts";
import { shorten } from "../protocol/text/problems.ts";
import { stretchesOf, withoutInvisible } from "../protocol/text/visible-text.ts";
import { type AnswerContext, InvalidAnswer } from "./answer-context.ts";
import * as schemas from "./answer-schemas.ts";
import * as reviews from "./reviews.ts";
import * as submissions from "./submissions.ts";

/** One role's answer: its schema, and how each of its two forms becomes the marker. */
interface Form {
  readonly schema: z.ZodType;
  fromJson(data: unknown, context: AnswerContext): MarkerDraft;
  fromMarkdown(text: string, context: AnswerContext, statedVerdict: string | undefined): MarkerDraft;
}

function parse<Value>(schema: z.ZodType<Value>, data: unknown): Value {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 10)
    .map(({ path, message }) => `${path.join(".")}: ${message}`);
  throw new InvalidAnswer(`It does not match the schema. ${problems.join("; ")}.`);
}

function judging<Value>(
  title: string,
  schema: z.ZodType<Value>,
  write: (answer: Value, context: AnswerContext) => reviews.WithVerdict,
): Form {
  return {
    schema,
    fromJson: (data, context) => reviews.verdictDraft(title, write(parse(schema, data), context), context),
    fromMarkdown: (text, context, stated) =>
      reviews.verdictDraft(title, reviews.writtenVerdict(text, stated, context), context),
  };
}

function submitting<Value>(
  schema: z.ZodType<Value>,
  write: (answer: Value, context: AnswerContext) => string,
  written = (text: string, context: AnswerContext): string => sanitize(text, context.repositoryUrl),
): Form {
  return {
    schema,
    fromJson: (data, context) => ({ kind: context.kind, body: write(parse(schema, data), context) }),
    fromMarkdown: (text, context) => ({ kind: context.kind, body: written(text, context) }),
  };
}

function reviewing(title: string, family: string): Form {
  return judging(title, schemas.reviewAnswer(family), reviews.review);
}

const FORMS: Readonly<Record<string, Form>> = {
  clarify: judging("Clarifier", schemas.clarifyAnswer, reviews.clarification),
  gate: judging("Gate", schemas.gateAnswer, reviews.gateRuling),
  plan: submitting(schemas.planAnswer, submissions.plan, (plan, context) =>
    submissions.plan({ plan, spec: "", gpu_hours: null }, context),
  ),
  consistency: reviewing("Consistency", "consistency"),
  "lit-review": reviewing("Literature review", "lit-review"),
  "experiment-implementation": submitting(schemas.implementationAnswer, submissions.implementation),
  "code-review": reviewing("Code review", "code-review"),
  interpretation: submitting(schemas.writeUpAnswer, submissions.writeUp),
  "interp-critique": reviewing("Critique", "interp-critique"),
  "reviewer-verdict": reviewing("Final review", "reviewer-verdict"),
  "follow-ups": submitting(schemas.followUpsAnswer, submissions.followUps, submissions.writtenFollowUps),
  "next-experiments": submitting(
    schemas.nextExperimentsAnswer,
    submissions.nextExperiments,
    submissions.writtenNextExperiments,
  ),
};

function formOf(role: string): Form {
  if (isReconciler(role)) return judging("Reconciler", schemas.rulingAnswer(role), reviews.ruling);
  const form = FORMS[familyOf(role) ?? role];
  if (!form) throw new Error(`No agent can play the role ${role}.`);
  return form;
}

export function answerSchema(role: string): Record<string, unknown> {
  return schemas.jsonSchemaOf(formOf(role).schema);
}

const LONGEST_ANSWER = 120_000;

export interface Answer {
  readonly draft: MarkerDraft;
  /** The implementer's subject for its commit, if it gave one. */
  readonly subject: string;
  /** What the agent printed, without secrets. Reading it again gives the same draft. */
  readonly source: string;
}

/** Turns what an agent printed into the one marker that it owes. Throws `InvalidAnswer`. */
export function readAnswer(output: string, context: AnswerContext, mask = (text: string) => text): Answer {
  const clean = (text: string): string => mask(withoutInvisible(text));
  const text = clean(output).trim();
  if (text === "") throw new InvalidAnswer("The answer is empty.");
  if (Buffer.byteLength(text) > LONGEST_ANSWER)
    throw new InvalidAnswer(`The answer is longer than ${LONGEST_ANSWER} bytes. Shorten it.`);
  const form = formOf(context.role);
  const json = jsonIn(text);
  if (json === null) {
    const { body, verdict } = withoutOwnTags(text, context);
    if (body === "") throw new InvalidAnswer("The answer is empty.");
    return { draft: form.fromMarkdown(body, context, verdict), subject: "", source: text };
  }
  const data = parseJson(json, clean);
  const subject = typeof data.subject === "string" ? data.subject : "";
  return { draft: form.fromJson(data, context), subject, source: JSON.stringify(data) };
}

/** The answer as JSON, bare or alone in a fence. Null for Markdown. */
function jsonIn(text: string): string | null {
  const [first, ...rest] = stretchesOf(text);
  const inside = first?.fence && rest.length === 0 ? first.text.trim() : text;
  return inside.startsWith("{") ? inside : null;
}

function parseJson(json: string, clean: (text: string) => string): Record<string, unknown> {
  try {
    // An escape can spell a secret or an invisible character, so strings are cleaned again once read.
    return JSON.parse(json, (_, value) => (typeof value === "string" ? clean(value) : value));
  } catch (error) {
    throw new InvalidAnswer(`It starts like JSON, but is not: ${shorten((error as Error).message, 200)}`);
  }
}

/** An agent that knows the protocol may wrap its answer in the marker's tags. Any other tag stays, as text. */
function withoutOwnTags(text: string, { kind }: AnswerContext): { body: string; verdict?: string } {
  const [first] = parseMarkers(text);
  const isOwn = first && (first.kind === kind || (familyOf(kind) && familyOf(first.kind) === familyOf(kind)));
  if (!isOwn) return { body: text };
  const body = text
    .replace(new RegExp(`^ {0,3}<!--\\s*epm:${first.kind}(?:\\s[^>]*)?-->`, "im"), "")
    .replace(new RegExp(`^ {0,3}<!--\\s*/epm:${first.kind}(?:\\s[^>]*)?-->`, "im"), "");
  return { body: body.trim(), verdict: first.attributes.verdict };
}
