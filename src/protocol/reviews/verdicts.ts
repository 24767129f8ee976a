import type { Marker } from "../comments/markers.ts";
import { isHeading, type Line, layOut, plainText } from "../text/markdown.ts";
import { clarifierIsClear } from "./clarify-prose.ts";
import { leadingWord, standaloneValue, statedValue, type Verdict, type Vocabulary } from "./verdict-words.ts";

export type { Verdict };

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

/** Every verdict that a kind can give, the passing ones first. */
export function verdictWords(kind: string): string[] {
  const { passes = [], fails = [] } = vocabularyOf(kind) ?? {};
  return [...passes, ...fails];
}

/** Null when the marker's kind has no verdict, or its verdict is unreadable. */
export function readVerdict(marker: Marker): Verdict | null {
  const vocabulary = vocabularyOf(marker.kind);
  if (!vocabulary) return null;
  const { lines } = layOut(marker.body);
  const own = lines.filter(isAuthorsOwn);
  const heading = headingVerdict(own.find(isHeading), vocabulary);
  const stated = marker.attributes.verdict ?? statedVerdict(own.map(verdictText));
  const first = lines.find((line) => line.kind !== "blank");
  const bare =
    first?.kind === "own" && !isHeading(first) ? standaloneValue(verdictText(first), vocabulary) : null;
  const verdict = stated === null ? (bare ?? heading) : statedValue(stated, vocabulary);
  if (verdict) return heading && heading.passed !== verdict.passed ? null : verdict;
  const isClear = marker.kind === "clarify" && stated === null ? clarifierIsClear(lines) : null;
  return isClear === null ? null : { word: isClear ? "CLEAR" : "BLOCKING", passed: isClear };
}

/** Markdown joins a line to the list or table right above it, but its author wrote it at the margin. */
function isAuthorsOwn({ kind, text }: Line): boolean {
  if (kind === "list" || kind === "table") return /^(?:\*\*)?(?:binding )?verdict\b[^|]*$/i.test(text);
  return kind === "own" && !text.trimStart().startsWith("|");
}

function verdictText(line: Line): string {
  return plainText(line.text.slice(0, 400));
}

function statedVerdict(lines: readonly string[]): string | null {
  for (const label of [
    /^binding (?:final )?verdict(?: \([^()]*\))?\s?:/i,
    /^verdict(?: \([^()]*\))?(?:\s?:|$)/i,
  ]) {
    const index = lines.findIndex((line) => label.test(line));
    if (index >= 0) return lines[index]?.replace(label, "").trim() || (lines[index + 1] ?? "");
  }
  return null;
}

function headingVerdict(heading: Line | undefined, vocabulary: Vocabulary): Verdict | null {
  if (!heading) return null;
  const whole = verdictText(heading);
  // In "Tests: PASS, Verdict: FAIL", only what follows the word itself is the verdict.
  const text = whole.slice(Math.max(0, whole.search(/\bverdict\s?:/i)));
  const afterSeparators = [...text.matchAll(/[:—–]|\s-{1,2}\s/g)].map((sign) =>
    text.slice(sign.index + sign[0].length),
  );
  // A word in capitals outranks "concerns" or "pass". If it is a template or negated, there is no verdict.
  const shouted = [text, ...afterSeparators].find((rest) => leadingWord(rest, vocabulary)?.shouted);
  const candidates = shouted === undefined ? afterSeparators : [shouted];
  return candidates.map((rest) => standaloneValue(rest, vocabulary)).find(Boolean) ?? null;
}
