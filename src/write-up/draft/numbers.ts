import { scaled } from "../../messages/results/plots.ts";
import { leftOut, meanCell, outcomeOf } from "../../messages/results/result-tables.ts";
import { code, fence } from "../../messages/text/escape.ts";
import { bullets, paragraphs, sentences, share, table } from "../../messages/text/format.ts";
import { BY_LABEL } from "../../protocol/references/resolve.ts";
import { word } from "../../protocol/references/syntax.ts";
import type { Judgement } from "../../protocol/results/judge.ts";
import type { ArmMean, Ranking, StageView, Summary } from "../../protocol/results/summary.ts";
import { type Answer, answerSentence, figuresOf } from "../../protocol/statistics/answer.ts";
import { withSpread } from "../../protocol/statistics/rounding.ts";

const MOST_COLUMNS = 6;

/** Writes a number of the results: as a reference if the whole table is at hand, or else as it is. */
export type Say = (body: string, shown: string) => string;

/** An arm's parameters read better than its label, where they select it alone. */
function selectorOf(label: string): string {
  const isPlain = /^[\w.+-]+=[\w.+-]+(?:,[\w.+-]+=[\w.+-]+)*$/.test(label) && label.length <= 100;
  return isPlain ? label.replaceAll(",", " ") : `${BY_LABEL}=${word(label)}`;
}

export function takeaway({ metric, goal, arms, whole, extremes }: Ranking, say: Say): string {
  if (!extremes) return `No arm has ${code(metric)} for every seed, so none is ranked by it.`;
  const state = (words: string, mean: ArmMean): string =>
    `${words} ${code(metric)} is ${say(`spread ${word(metric)} ${selectorOf(mean.arm)}`, withSpread(mean))} for ${code(mean.arm)}.`;
  const end = (which: "highest" | "lowest"): (string | false)[] => {
    const { ties } = extremes[which];
    return [
      state(`The ${which} mean`, extremes[which]),
      ties > 0 && `That mean is shared by ${share(ties + 1, whole, "arms")}.`,
    ];
  };
  const isFlat = extremes.highest.ties + 1 === whole;
  const stated = isFlat
    ? [
        state("The mean", extremes.highest),
        whole > 1 && `The other ${whole < arms ? "ranked " : ""}means are equal to it.`,
      ]
    : goal === "max"
      ? [...end("highest"), ...end("lowest")]
      : [...end("lowest"), ...end("highest")];
  const unranked = whole < arms && `Not ranked, for lack of seeds: ${share(arms - whole, arms, "arms")}.`;
  return sentences(...stated, unranked);
}

export function answerLine(answer: Answer, say: Say): string {
  return answerSentence(answer, code, (arm) => {
    const figures = figuresOf(arm);
    const said = (form: "difference" | "interval"): string =>
      say(`${form} ${word(answer.metric)} ${selectorOf(arm.label)}`, figures[form]);
    return { ...figures, difference: said("difference"), interval: said("interval") };
  });
}

export function criterionLine(criterion: Judgement): string {
  const { metric, rule, met, missing, of, unfinished = 0, nearest } = criterion;
  if (criterion.figure !== undefined)
    return `Criterion ${outcomeOf(criterion)}: ${code(metric)} ${code(rule)}.`;
  const holds = of > 0 ? ` holds in ${share(met, of, "cells")}` : "";
  return sentences(
    `Criterion ${outcomeOf(criterion)}: ${code(metric)} ${code(rule)}${holds}.`,
    missing > 0 && `There is no finite value in ${share(missing, of, "cells")}.`,
    // With its colon, a name that is only a number does not read as a reported one.
    nearest !== undefined &&
      `The nearest metric is ${code(/^[-+\d.]/.test(nearest) ? `${nearest}:` : nearest)}.`,
    unfinished > 0 && `That leaves out ${share(unfinished, of + unfinished, "cells")}, which did not finish.`,
  );
}

/** Bars are lettered, because a name inside the chart would be Mermaid source. */
export function chart({ metric, shown, count }: NonNullable<Summary["chart"]>): string {
  const letter = (index: number): string => String.fromCharCode(65 + index);
  const { scale, unit } = scaled(shown.map(({ mean }) => mean));
  const heights = shown.map(({ mean }) => scale(mean));
  const [low, high] = [Math.min(0, ...heights), Math.max(0, ...heights)];
  const source = [
    "xychart-beta",
    `  x-axis [${shown.map((_, index) => letter(index)).join(", ")}]`,
    `  y-axis "mean${unit}" ${low} --> ${high === low ? 1 : high}`,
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
