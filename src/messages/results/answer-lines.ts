import type { Ranking, Summary } from "../../protocol/results/summary.ts";
import {
  type Answer,
  answerSentence,
  figuresOf,
  methodSentence,
  postHocSentence,
  reasonsOf,
  verdictOf,
} from "../../protocol/statistics/answer.ts";
import { withSpread } from "../../protocol/statistics/rounding.ts";
import { code, text } from "../text/escape.ts";
import { bullets, count, paragraphs, share, table } from "../text/format.ts";
import { curvePlot, intervalPlot } from "./plots.ts";
import { warningOf } from "./result-lines.ts";

export const UNTESTED = "This ranking is untested: the spec has no `compare`, so a lead may be noise.";

/** What the results open with: the answer, and what a reader must know to trust it. */
export function opening(summary: Summary): string {
  const {
    answer,
    rankings: [lead],
  } = summary;
  if (!answer) return paragraphs(warningOf(summary), lead && leadSentence(lead));
  return paragraphs(
    `**Answer:** ${answerSentence(answer, code)}`,
    answer.problem !== undefined && text(answer.problem, 600),
    postHocSentence(answer.postHoc),
    warningOf(summary),
  );
}

function leadSentence({ metric, goal, arms, whole, extremes }: Ranking): string | null {
  if (!extremes || arms < 2) return null;
  const end = goal === "max" ? "highest" : "lowest";
  const { arm, ties, ...mean } = extremes[end];
  if (ties + 1 === whole) return null;
  const tied = ties > 0 ? `, and for ${count(ties, "more arm")}` : "";
  return `The ${end} mean ${code(metric)} is ${withSpread(mean)} for ${code(arm)}${tied}. ${UNTESTED}`;
}

/** The ranked arms and the plots. */
export function evidenceOfAnswer({ answer, overlay }: Summary): string {
  return paragraphs(
    ...(answer?.arms.length ? [armsTable(answer), intervalPlot(answer), bullets(answerNotes(answer))] : []),
    overlay && curvePlot(overlay),
  );
}

export function armsTable(answer: Answer): string {
  const rows = answer.arms.map((arm, index) => {
    const { mean, difference, interval, p } = figuresOf(arm);
    const seeds = arm.missing > 0 ? `${arm.n} of ${arm.n + arm.missing}` : String(arm.n);
    const rank = arm.missing > 0 ? "—" : String(index + 1);
    const cells = [mean, difference, interval, text(p)].map((cell) => cell || "—");
    return [rank, code(arm.label), seeds, ...cells, verdictOf(arm)];
  });
  return paragraphs(
    table(
      ["#", "Arm", "Seeds", code(answer.metric), "Difference", "95% interval", "Adjusted p", "Verdict"],
      rows,
    ),
    rows.length < answer.armCount && `This shows the first ${share(rows.length, answer.armCount, "arms")}.`,
  );
}

export function answerNotes(answer: Answer): string[] {
  const reasons = reasonsOf(answer).map(
    ({ label, more, reason }) => `${code(label)}${more > 0 ? ` and ${more} more` : ""}: ${text(reason, 300)}`,
  );
  return [...reasons.slice(0, 8), ...answer.notes.map((note) => text(note, 600)), methodSentence(answer)];
}
