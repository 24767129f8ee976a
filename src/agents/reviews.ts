import type * as z from "zod";
import { isReconciler } from "../config/roles.ts";
import { bullets, indent, paragraphs, table } from "../messages/text/format.ts";
import { sanitize, sanitizeLine } from "../messages/text/sanitize.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { findingId, type Ruling, readFindings, readRulings } from "../protocol/reviews/findings.ts";
import { readVerdict, verdictWords, vocabularyOf } from "../protocol/reviews/verdicts.ts";
import { quoted } from "../protocol/text/validate.ts";
import { verdictMarker } from "../roles/verdict-marker.ts";
import { type AnswerContext, InvalidAnswer } from "./answer-context.ts";
import type { clarifyAnswer, gateAnswer, reviewAnswer, rulingAnswer } from "./answer-schemas.ts";

// The answers that hold a verdict. It goes into the tag, which outranks whatever the text says.

export interface WithVerdict {
  readonly verdict: string;
  readonly body: string;
}

function listed(title: string, items: readonly string[]): string | false {
  return items.length > 0 && `**${title}**\n\n${bullets(items.map((item) => sanitizeLine(item, 1_000)))}`;
}

export function clarification(answer: z.output<typeof clarifyAnswer>, context: AnswerContext): WithVerdict {
  const { verdict, summary, questions, assumptions } = answer;
  if (verdict === "CLEAR" && questions.length > 0)
    throw new InvalidAnswer("CLEAR cannot have questions. Say BLOCKING, or turn them into assumptions.");
  const asked = questions.map(({ question, why, suggestion }, index) => {
    const parts = [question, why, suggestion && `*Suggested:* ${suggestion}`].filter(Boolean);
    return `${index + 1}. ${parts.map((part) => sanitizeLine(part, 1_000)).join(" ")}`;
  });
  const body = paragraphs(
    sanitize(summary, context.repositoryUrl),
    asked.join("\n"),
    listed("Assumed, unless you say otherwise:", assumptions),
  );
  return { verdict, body };
}

export function gateRuling(answer: z.output<typeof gateAnswer>, context: AnswerContext): WithVerdict {
  const scores = Object.entries(answer.scores);
  const mean = scores.reduce((sum, [, { score }]) => sum + score, 0) / scores.length;
  const rows = scores.map(([name, { score, reason }]) => [
    name.replace("de_", "de-").replace("_", " "),
    String(score),
    sanitizeLine(reason, 500),
  ]);
  const body = paragraphs(
    table(["", "Of 5", "Why"], [...rows, ["**mean**", `**${mean.toFixed(1)}**`, ""]]),
    sanitize(answer.summary, context.repositoryUrl),
    listed("What to change:", answer.changes),
  );
  return { verdict: answer.verdict, body };
}

export function review(
  answer: z.output<ReturnType<typeof reviewAnswer>>,
  context: AnswerContext,
): WithVerdict {
  const ids: string[] = [];
  const findings = answer.findings.map(({ id, severity, place, title, detail }) => {
    const wanted = findingId(id, title);
    const repeats = ids.filter((earlier) => earlier === wanted).length;
    ids.push(wanted);
    const name = repeats === 0 ? wanted : `${wanted.slice(0, 36)}-again-${repeats}`;
    const where = sanitizeLine(place.replaceAll("`", ""), 100) || "?";
    const line = `- **${severity}** \`${name}\` at \`${where}\`: ${sanitizeLine(title, 200)}`;
    return paragraphs(line, indent(sanitize(detail.replaceAll("\t", "    "), context.repositoryUrl)));
  });
  const body = paragraphs(
    sanitize(answer.summary, context.repositoryUrl),
    findings.length > 0 && "### Findings",
    ...findings,
  );
  return { verdict: answer.verdict, body };
}

export function ruling(
  answer: z.output<ReturnType<typeof rulingAnswer>>,
  context: AnswerContext,
): WithVerdict {
  const lines = answer.rulings.map(
    ({ id, ruling, reason }) =>
      `- **${ruling}** \`${sanitizeLine(id.replaceAll("`", ""), 80)}\`: ${sanitizeLine(reason, 1_500)}`,
  );
  const unruled = context.raised.filter((raised) => !answer.rulings.some(({ id }) => id === raised));
  if (unruled.length > 0) throw new InvalidAnswer(`These findings have no ruling: ${quoted(unruled)}.`);
  const body = paragraphs(
    sanitize(answer.summary, context.repositoryUrl),
    lines.length > 0 && "### Rulings",
    lines.join("\n"),
  );
  return { verdict: answer.verdict, body };
}

/** A plain Markdown answer, whose verdict is read as a person's would be. */
export function writtenVerdict(
  text: string,
  stated: string | undefined,
  context: AnswerContext,
): WithVerdict {
  const attributes: Record<string, string> = stated ? { verdict: stated } : {};
  const said = readVerdict({ kind: context.kind, version: null, attributes, body: text });
  if (said) return { verdict: said.word, body: sanitize(text, context.repositoryUrl) };
  const lines = verdictWords(context.kind).map((word) => `Verdict: ${word}`);
  throw new InvalidAnswer(`It is neither a JSON object nor Markdown with one of the lines ${quoted(lines)}.`);
}

/** Checks the text as the pipeline will read it back, whichever form the answer came in. */
export function verdictDraft(
  title: string,
  { verdict, body }: WithVerdict,
  context: AnswerContext,
): MarkerDraft {
  const passes = vocabularyOf(context.kind)?.passes.includes(verdict) ?? false;
  const findings = readFindings(body);
  if (!passes && body.trim() === "") throw new InvalidAnswer(`${verdict} needs a reason, and none is given.`);
  if (isReconciler(context.role)) checkRulings([...findings, ...readRulings(body)], passes, context);
  else if (passes && findings.some(({ severity }) => severity === "blocker"))
    throw new InvalidAnswer(`${verdict} passes, but a finding is a blocker. Change the one or the other.`);
  return verdictMarker(context.kind, title, verdict, body);
}

function checkRulings(
  said: readonly { readonly id: string; readonly ruling?: Ruling["ruling"] }[],
  passes: boolean,
  { raised, hasLooseObjections }: AnswerContext,
): void {
  const added = said.map(({ id }) => id).filter((id) => !raised.includes(id));
  if (added.length > 0) {
    const allowed =
      raised.length > 0 ? `Rule only on ${quoted(raised)}.` : "No finding has an id, so list none.";
    throw new InvalidAnswer(`No reviewer raised ${quoted(added)}, and a reconciler adds nothing. ${allowed}`);
  }
  if (passes && said.some(({ ruling }) => ruling === "upheld"))
    throw new InvalidAnswer("A finding is upheld, so the verdict cannot pass.");
  const clearsAll = raised.every((id) =>
    said.some((one) => one.id === id && one.ruling && one.ruling !== "upheld"),
  );
  if (!passes && raised.length > 0 && clearsAll && !hasLooseObjections)
    throw new InvalidAnswer("No finding is upheld, so the verdict must pass.");
}
