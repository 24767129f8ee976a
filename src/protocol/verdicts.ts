import { isHeading, type Line, layOut, plainText } from "./markdown.ts";
import type { Marker } from "./markers.ts";

export interface Vocabulary {
  readonly passes: readonly string[];
  readonly fails: readonly string[];
}

export interface Verdict {
  readonly word: string;
  readonly passed: boolean;
}

const CRITIQUE = { passes: ["PASS", "APPROVE"], fails: ["REVISE", "REJECT"] };
const REVIEW = { passes: ["PASS", "CONCERNS"], fails: ["FAIL"] };
const CHECK = { passes: ["PASS"], fails: ["FAIL"] };

export const VOCABULARIES: Readonly<Record<string, Vocabulary>> = {
  clarify: { passes: ["CLEAR"], fails: ["BLOCKING"] },
  gate: { passes: ["RUN"], fails: ["MODIFY", "SKIP"] },
  consistency: { passes: ["PASS", "WARN"], fails: ["BLOCK"] },
  "lit-review": CRITIQUE,
  "interp-critique": CRITIQUE,
  "code-review": REVIEW,
  "reviewer-verdict": REVIEW,
  "test-verdict": CHECK,
  "upload-verification": CHECK,
};

/** The judging role that a kind belongs to: `code-review-codex` is a second `code-review`. */
export function familyOf(kind: string): string | null {
  if (kind === "review-reconcile") return "code-review";
  if (Object.hasOwn(VOCABULARIES, kind)) return kind;
  return REVIEWER_ROLES.find((role) => kind.startsWith(`${role}-`)) ?? null;
}

/** The roles that judge a review loop, and so can have second reviewers. */
export const REVIEWER_ROLES = [
  "consistency",
  "lit-review",
  "code-review",
  "test-verdict",
  "interp-critique",
  "reviewer-verdict",
] as const;

export function vocabularyOf(kind: string): Vocabulary | null {
  return VOCABULARIES[familyOf(kind) ?? ""] ?? null;
}

/** Null when the marker's kind has no verdict, or its verdict is unreadable. */
export function readVerdict(marker: Marker): Verdict | null {
  const vocabulary = vocabularyOf(marker.kind);
  if (!vocabulary) return null;
  const { lines } = layOut(marker.body);
  const own = lines.filter((line) => line.kind === "own" && !line.text.trimStart().startsWith("|"));
  const heading = headingVerdict(own.find(isHeading), vocabulary);
  const stated = marker.attributes.verdict ?? statedVerdict(own.map(verdictText));
  const first = lines.find((line) => line.kind !== "blank");
  const verdict =
    stated === null
      ? ((first?.kind === "own" ? standaloneVerdict(verdictText(first), vocabulary) : null) ?? heading)
      : leadingVerdict(stated, vocabulary);
  if (verdict) return heading && heading.passed !== verdict.passed ? null : verdict;
  return marker.kind === "clarify" && stated === null ? clarifyProse(lines) : null;
}

function verdictText(line: Line): string {
  return plainText(line.text.slice(0, 400));
}

function statedVerdict(lines: readonly string[]): string | null {
  for (const label of [/^binding (?:final )?verdict\s?:/i, /^verdict\s?:/i]) {
    const index = lines.findIndex((line) => label.test(line));
    if (index >= 0) return lines[index]?.replace(label, "").trim() || (lines[index + 1] ?? "");
  }
  return null;
}

function headingVerdict(heading: Line | undefined, vocabulary: Vocabulary): Verdict | null {
  if (!heading) return null;
  const text = verdictText(heading);
  for (const separator of text.matchAll(/[:—–]|\s-{1,2}\s/g)) {
    const rest = text.slice(separator.index + separator[0].length);
    if (leadingWord(rest, vocabulary)) return standaloneVerdict(rest, vocabulary);
  }
  return null;
}

/** Outside a `Verdict:` line, "Pass the seed through" and "FAIL fast on bad rows" are sentences. */
function standaloneVerdict(text: string, vocabulary: Vocabulary): Verdict | null {
  const lead = leadingWord(text, vocabulary);
  return lead && endsClause(lead.rest) ? leadingVerdict(text, vocabulary) : null;
}

function endsClause(rest: string): boolean {
  return !/^\s*[a-z]/i.test(rest) || /^\s*(?:with|after)\b/i.test(rest);
}

function leadingVerdict(text: string, vocabulary: Vocabulary): Verdict | null {
  const lead = leadingWord(text, vocabulary);
  if (!lead) return null;
  const alternative = /^[\]>\s]*(?:[/|,]|or\b|vs\b)(.*)/i.exec(lead.rest)?.[1];
  if (alternative && leadingWord(alternative, vocabulary)) return null;
  if (/^\s*(?:\?|(?:is |was )?(?:not|denied|withheld)\b|[:—–-]\s*no[.!]?$)/i.test(lead.rest)) return null;
  return endOfArrowChain(lead.rest, vocabulary) ?? lead.verdict;
}

function endOfArrowChain(rest: string, vocabulary: Vocabulary): Verdict | null {
  const [gap, ...links] = rest.split(/→|⇒|-{1,2}>|=>/);
  if (gap?.trim() !== "") return null;
  let end: Verdict | null = null;
  for (const link of links) {
    const lead = leadingWord(link, vocabulary);
    if (lead && endsClause(lead.rest)) end = lead.verdict;
    if (!/^\s*[a-z-]+\s*$/i.test(link)) break;
  }
  return end;
}

function leadingWord(text: string, vocabulary: Vocabulary): { verdict: Verdict; rest: string } | null {
  const match = /^[^\p{L}\p{N}~]*([a-z]+)(?![a-z0-9]|[-_][a-z])/iu.exec(text);
  const said = match?.[1]?.toUpperCase();
  const word = [...vocabulary.passes, ...vocabulary.fails].find(
    (known) => said === known || said === `${known}ED` || said === `${known}D`,
  );
  if (!match || !word) return null;
  return { verdict: { word, passed: vocabulary.passes.includes(word) }, rest: text.slice(match[0].length) };
}

const ALL_CLEAR =
  /\ball clear\b|\b(?:no|zero|0) (?:\w+ ){0,2}(?:blocking|blockers?|ambiguit)|\ball (?:\w+ ){0,3}resolved\b|[:—–-] (?:resolved|clear)\b/i;
const DOUBT = /\b(?:not|once|until|unless|if|except|but)\b|n't\b/i;
const BLOCKING = /(?<!non-|not )\bblocking\b/i;

/** Clarifiers write prose. Their heading outranks their text, and open questions block. */
function clarifyProse(lines: readonly Line[]): Verdict | null {
  const prose = lines.filter((line) => line.kind === "own" || line.kind === "list");
  const heading = prose.find(isHeading);
  const isClear = (text: string): boolean =>
    text.split(/[.;]\s/).some((sentence) => ALL_CLEAR.test(sentence) && !DOUBT.test(sentence));
  const clear = { word: "CLEAR", passed: true };
  const blocking = { word: "BLOCKING", passed: false };
  if (heading && isClear(verdictText(heading))) return clear;
  if (heading && BLOCKING.test(verdictText(heading))) return blocking;
  const texts = prose.map((line) => plainText(line.text));
  if (texts.some(isClear)) return clear;
  return texts.some((text) => text.includes("?") || BLOCKING.test(text)) ? blocking : null;
}
