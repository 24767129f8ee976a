import { code, fence, sentence } from "../../messages/text/escape.ts";
import { paragraphs } from "../../messages/text/format.ts";
import { checkCampaign } from "../../protocol/campaigns/limits.ts";
import { findReferences } from "../../protocol/references/syntax.ts";
import { checkSpec, type Limits } from "../../protocol/spec/check-spec.ts";
import { normalizeText } from "../../protocol/text/markdown.ts";
import type { Problem } from "../../protocol/text/problems.ts";
import { checkResult, countsOf } from "../../write-up/check.ts";
import { evidenceOf } from "../../write-up/issue-evidence.ts";
import type { CheckedNumber } from "../../write-up/types.ts";
import { sourceOfResult } from "../model/clean-result.ts";
import type { IssueView } from "../model/issue-view.ts";
import { MARKS } from "../text/markdown.ts";
import { type Edited, placeOfSpec, tidy } from "./parts.ts";

export interface Finding {
  /** In the box, counted from 1. Otherwise the words for where it is. */
  readonly line: number | string;
  /** Markdown. */
  readonly message: string;
  /** Somebody should look at it, but it fails nothing. */
  readonly isDoubt?: boolean;
}

/** What the planner would say of `body`. The box holds its spec, or with `isWhole` all of it. */
export function specProblems(body: string, limits: Limits, isWhole: boolean): Finding[] {
  const checked = checkCampaign(body, limits.known?.runners) ?? checkSpec(body, limits);
  const place = isWhole ? null : placeOfSpec(normalizeText(body));
  const lineOf = ({ line }: Problem): Finding["line"] => {
    if (isWhole) return line;
    const own = line - (place?.start ?? 0);
    // What is missing at the end is found one line past it.
    return place && own >= 0 && own <= place.lines.length + 1
      ? Math.max(1, Math.min(own, place.lines.length))
      : "Outside the spec";
  };
  return (checked?.ok === false ? checked.problems : []).map((problem) => ({
    line: lineOf(problem),
    message: `${problem.key ? `${code(problem.key)}: ` : ""}${sentence(problem.message)} ${sentence(problem.fix)}`,
  }));
}

export function problemsOfNew(limits: Limits, fields: Readonly<Record<string, string>>): Finding[] {
  const [text, spec] = [fields.text, fields.spec].map((value) => tidy({ text: value }).text);
  return spec ? specProblems(paragraphs(text, fence(spec, "yaml epm")), limits, false) : [];
}

export interface DraftCheck {
  readonly verdict: string;
  readonly findings: readonly Finding[];
  /** The text, with marks around the numbers that are not confirmed. */
  readonly marked: Edited;
}

/** The final review's own check, ahead of the bot. */
export function checkDraft(
  tasks: ReadonlyMap<number, IssueView>,
  draft: IssueView,
  { title, text }: Edited,
): DraftCheck {
  const source = tasks.get(sourceOfResult(tasks, draft) ?? 0)?.folded;
  const { banned_phrases: bannedPhrases, strict } = draft.folded.policy.config.result_check;
  const evidence = source && evidenceOf(source);
  const whole = `# ${title}\n${text}`;
  const check = checkResult(whole, evidence, {
    bannedPhrases,
    strict,
  });
  const doubts = check.numbers
    .filter(({ status }) => status === "unconfirmed" && !strict)
    .map(({ line, text, source }) => ({
      line,
      message: `${code(text, 60)} is unconfirmed${source ? `, and may be ${code(source, 120)}` : ""}. Compare it with the results, or write a reference.`,
      isDoubt: true,
    }));
  const failures = check.findings.map(({ line, code: name, message }) => ({
    line,
    message: `${sentence(message)} (${code(name)})`,
  }));
  const [markedTitle = "", ...lines] = whole.split("\n").map((line, at) =>
    withMarks(
      line,
      check.numbers.filter((number) => number.line === at + 1),
    ),
  );
  return {
    verdict: `The result check ${check.verdict === "PASS" ? "passes" : "fails"}. ${evidence ? `Numbers: ${countsOf(check.numbers)}.` : "Its numbers are not traced: no job's results are known for it."}`,
    findings: [...failures, ...doubts]
      .sort((a, b) => a.line - b.line)
      .map((found) => ({ ...found, line: found.line === 1 ? "The title" : found.line - 1 })),
    marked: { title: markedTitle.slice(2), text: lines.join("\n") },
  };
}

/** The check names a number's line and not its column, so each is looked for after the one before it. */
function withMarks(line: string, numbers: readonly CheckedNumber[]): string {
  if (numbers.every(({ status }) => status === "confirmed")) return line;
  const blank = (text: string): string => " ".repeat(text.length);
  const searched = findReferences(line)
    .reduce((text, { start, end }) => text.slice(0, start) + " ".repeat(end - start) + text.slice(end), line)
    .replace(/<!--.*?-->|\]\([^()\s]*\)/g, blank);
  let [result, from] = ["", 0];
  for (const { text, status } of numbers.filter(({ source }) => !source?.startsWith("{{"))) {
    const pattern = new RegExp(`(?<![\\w.=])${text.replace(/[^\w\s]/g, "\\$&")}(?!\\.?\\d)`, "g");
    pattern.lastIndex = from;
    const start = pattern.exec(searched)?.index;
    if (start === undefined) continue;
    result += line.slice(from, start) + (status === "confirmed" ? text : MARKS[status] + text + MARKS.end);
    from = start + text.length;
  }
  return result + line.slice(from);
}
