import { type PageLine, readDocument } from "./document.ts";
import { checkNumbers } from "./numbers.ts";
import { placeLines } from "./sections.ts";
import { checkShape } from "./shape.ts";
import type { ResultCheck, ResultFinding } from "./types.ts";
import { checkWording } from "./wording.ts";

/** The first line of `text` is its `# title`. Without `results`, numbers are not traced. */
export function checkResult(
  text: string,
  results: unknown,
  options: { readonly bannedPhrases: readonly string[] },
): ResultCheck {
  const lines = placeLines(readDocument(text));
  const all = [
    ...checkShape(lines),
    ...checkWording(lines, options.bannedPhrases),
    ...(results === undefined ? [] : checkNumbers(lines, results)),
  ].toSorted((a, b) => a.line - b.line);
  const reasons = readWaivers(lines);
  const findings: ResultFinding[] = [];
  const waived: (ResultFinding & { reason: string })[] = [];
  for (const finding of all) {
    const reason = reasons.get(`${finding.line} ${finding.code}`);
    if (reason) waived.push({ ...finding, reason });
    else findings.push(finding);
  }
  return { verdict: findings.length > 0 ? "FAIL" : "PASS", findings, waived };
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
