import {
  type Answer,
  answerSentence,
  figuresOf,
  methodSentence,
  postHocSentence,
  reasonsOf,
  verdictOf,
} from "../protocol/statistics/answer.ts";
import { printable } from "./input.ts";
import { paint } from "./output.ts";

export function aligned(header: readonly string[], body: readonly (readonly string[])[]): string[] {
  const widths = header.map((name, at) =>
    body.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), name.length),
  );
  const line = (row: readonly string[]): string =>
    printable(row.map((text, at) => text.padEnd(widths[at] ?? 0)).join("  ")).trimEnd();
  return [paint("bold", line(header)), ...body.map(line)];
}

export function answerLines(answer: Answer): string[] {
  const opening = [answerSentence(answer, String), answer.problem, postHocSentence(answer.postHoc)];
  const said = opening.flatMap((line) => (line ? printable(line) : []));
  if (answer.arms.length === 0) return said;
  const body = answer.arms.map((arm) => {
    const { mean, difference, interval, p } = figuresOf(arm);
    const n = arm.missing > 0 ? `${arm.n} of ${arm.n + arm.missing}` : String(arm.n);
    return [arm.label, n, mean, difference, interval, p, verdictOf(arm)];
  });
  const reasons = reasonsOf(answer).map(
    ({ label, more, reason }) => `${label}${more > 0 ? ` and ${more} more` : ""}: ${reason}`,
  );
  return [
    ...said,
    "",
    ...aligned(["arm", "n", "mean ± sd", "difference", "95% interval", "adjusted p", "verdict"], body),
    "",
    ...[...reasons, ...answer.notes, methodSentence(answer)].map(printable),
  ];
}
