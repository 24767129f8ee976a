import { leftOut, meanCell, outcomeOf } from "../messages/results/result-tables.ts";
import { code, fence } from "../messages/text/escape.ts";
import { bullets, paragraphs, share, table } from "../messages/text/format.ts";
import type { Judgement } from "../protocol/results/judge.ts";
import type { ArmMean, Ranking, StageView, Summary } from "../protocol/results/summary.ts";
import { withSpread } from "../protocol/statistics/rounding.ts";

const MOST_COLUMNS = 6;

export function takeaway({ metric, arms, whole, extremes }: Ranking): string {
  if (!extremes) return `No arm has ${code(metric)} for every seed, so none is ranked by it.`;
  const { highest, lowest } = extremes;
  const state = (words: string, mean: ArmMean): string =>
    `${words} ${code(metric)} is ${withSpread(mean)} for ${code(mean.arm)}.`;
  const tie = ({ ties }: typeof highest): string | false =>
    ties > 0 && `That mean is shared by ${share(ties + 1, whole, "arms")}.`;
  const isFlat = highest.ties + 1 === whole;
  const sentences = isFlat
    ? [
        state("The mean", highest),
        whole > 1 && `The other ${whole < arms ? "ranked " : ""}means are equal to it.`,
      ]
    : [state("The highest mean", highest), tie(highest), state("The lowest mean", lowest), tie(lowest)];
  const unranked = whole < arms && `Not ranked, for lack of seeds: ${share(arms - whole, arms, "arms")}.`;
  return [...sentences, unranked].filter(Boolean).join(" ");
}

export function criterionLine(criterion: Judgement): string {
  const { metric, rule, met, missing, of, unfinished = 0, nearest } = criterion;
  const holds = of > 0 ? ` holds in ${share(met, of, "cells")}` : "";
  const sentences = [
    `Criterion ${outcomeOf(criterion)}: ${code(metric)} ${code(rule)}${holds}.`,
    missing > 0 && `There is no finite value in ${share(missing, of, "cells")}.`,
    // With its colon, a name that is only a number does not read as a reported one.
    nearest !== undefined &&
      `The nearest metric is ${code(/^[-+\d.]/.test(nearest) ? `${nearest}:` : nearest)}.`,
    unfinished > 0 && `That leaves out ${share(unfinished, of + unfinished, "cells")}, which did not finish.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Bars are lettered, because a name inside the chart would be Mermaid source. */
export function chart({ metric, shown, count }: NonNullable<Summary["chart"]>): string {
  const letter = (index: number): string => String.fromCharCode(65 + index);
  // Mermaid reads no exponents.
  const largest = Math.max(...shown.map(({ mean }) => Math.abs(mean)));
  const power = largest >= 1e6 || (largest > 1e-300 && largest < 0.01) ? Math.floor(Math.log10(largest)) : 0;
  const heights = shown.map(({ mean }) => Number((mean / 10 ** power).toFixed(5)));
  const [low, high] = [Math.min(0, ...heights), Math.max(0, ...heights)];
  const source = [
    "xychart-beta",
    `  x-axis [${shown.map((_, index) => letter(index)).join(", ")}]`,
    `  y-axis "mean${power === 0 ? "" : ` (x 1e${power})`}" ${low} --> ${high === low ? 1 : high}`,
    `  bar [${heights.join(", ")}]`,
  ];
  const cut = shown.length < count ? ` The chart has ${share(shown.length, count, "arms")}.` : "";
  const key = shown.map(
    ({ arm, n, seeds }, index) =>
      `${letter(index)}: ${code(arm)}${n < seeds ? `, from ${share(n, seeds, "seeds")}` : ""}`,
  );
  return paragraphs(fence(source.join("\n"), "mermaid"), `The mean of ${code(metric)}.${cut}`, bullets(key));
}

export function armTable({ arms, metricCount }: StageView): string | null {
  const columns = arms.columns.slice(0, MOST_COLUMNS);
  if (columns.length === 0) return null;
  const rows = arms.shown.map(({ label, seeds, values }) => [
    code(label),
    String(seeds),
    ...values.slice(0, MOST_COLUMNS).map((mean) => meanCell(mean, seeds)),
  ]);
  return paragraphs(
    table(["Arm", "Seeds", ...columns.map((name) => code(name))], rows),
    leftOut([rows.length, arms.count], "arms", [columns.length, metricCount]),
  );
}
