import { code } from "../messages/text/escape.ts";
import { normalizeText } from "../protocol/text/markdown.ts";
import { type PageLine, REFERENCE, readDocument } from "./document.ts";
import { ownWriteUp } from "./draft/fact-sheet.ts";
import { Evidence } from "./evidence.ts";
import { checkNumbers } from "./numbers/numbers.ts";
import { checkReferences } from "./references.ts";
import { placeLines } from "./sections.ts";
import { checkShape } from "./shape.ts";
import { type CheckedNumber, NUMBER_STATUSES, type ResultCheck, type ResultFinding } from "./types.ts";
import { checkWording } from "./wording.ts";

interface Options {
  readonly bannedPhrases: readonly string[];
  /** An unconfirmed number fails too. */
  readonly strict?: boolean;
}

/** The first line of `text` is its `# title`. `results` is `Evidence` or any JSON. Without it, numbers are not traced. */
export function checkResult(text: string, results: unknown, options: Options): ResultCheck {
  const evidence =
    results === undefined || results instanceof Evidence ? results : Evidence.ofFiles([["", results]]);
  const references = checkReferences(normalizeText(text).replaceAll(REFERENCE, " "), evidence?.table ?? null);
  const lines = placeLines(readDocument(references.text));
  const typed = evidence
    ? checkNumbers(lines, {
        values: evidence.valuesFor(text),
        comparison: evidence.table?.comparison,
        ownLines: ownLinesOf(lines, evidence),
      })
    : { findings: [], numbers: [] };
  const numbers = [...references.numbers, ...typed.numbers].toSorted((a, b) => a.line - b.line);
  const all = [
    ...checkShape(lines),
    ...checkWording(lines, options.bannedPhrases),
    ...references.findings,
    ...typed.findings,
    ...numbers.flatMap((number) =>
      options.strict && number.status === "unconfirmed" ? strictFinding(number) : [],
    ),
  ].toSorted((a, b) => a.line - b.line);
  const reasons = readWaivers(lines);
  const findings: ResultFinding[] = [];
  const waived: (ResultFinding & { reason: string })[] = [];
  for (const finding of all) {
    const reason = reasons.get(`${finding.line} ${finding.code}`);
    if (reason) waived.push({ ...finding, reason });
    else findings.push(finding);
  }
  return { verdict: findings.length > 0 ? "FAIL" : "PASS", findings, waived, numbers };
}

/** As in "12 confirmed, 3 unconfirmed, 0 contradicted". */
export function countsOf(numbers: readonly CheckedNumber[]): string {
  return NUMBER_STATUSES.map(
    (kind) => `${numbers.filter(({ status }) => status === kind).length} ${kind}`,
  ).join(", ");
}

function strictFinding({ line, text }: CheckedNumber): ResultFinding {
  const message = `${code(text)} is not tied to one value of the results. Write a reference in its place, or waive this finding.`;
  return { code: "number-unconfirmed", line, message };
}

/** A line that the built-in write-up has too, word for word, was worked out from these results. */
function ownLinesOf(lines: readonly PageLine[], { summary, ownText }: Evidence): Set<number> {
  const keyOf = ({ prose, spans }: PageLine): string =>
    JSON.stringify([prose.replaceAll(REFERENCE, "").trim(), spans]);
  const written = summary ? ownWriteUp(summary) : ownText;
  const own = new Set(readDocument(written).map(keyOf));
  // A row means nothing without its table's head.
  let isOwnTable = true;
  const isOwn = (line: PageLine): boolean => {
    isOwnTable = !line.prose.startsWith("|") || (isOwnTable && own.has(keyOf(line)));
    return isOwnTable && own.has(keyOf(line));
  };
  return new Set(lines.filter(isOwn).map(({ number }) => number));
}

function readWaivers(lines: readonly PageLine[]): Map<string, string> {
  const reasons = new Map<string, string>();
  for (const { comments, number, prose } of lines) {
    for (const comment of comments) {
      const [, code, reason = ""] = /^\s*waive ([\w-]+):(.*)$/s.exec(comment) ?? [];
      if (!/[\p{L}\p{N}]/u.test(reason)) continue;
      const covered = [number, number + 1];
      // An issue's title cannot hold a comment and has no line above, so the top of the body speaks for it.
      if (number <= 3 && prose.trim() === "") covered.push(1);
      for (const line of covered) reasons.set(`${line} ${code}`, reason.trim());
    }
  }
  return reasons;
}
