import { type ArmResult, armName, type Comparison } from "./comparison.ts";
import { rounded } from "./rounding.ts";

export const TEST_NAMES: Readonly<Record<Comparison["test"], string>> = {
  welch: "Welch's t test",
  paired: "a t test, paired by seed",
  bootstrap: "a paired bootstrap over examples",
};

/** The answer in one sentence. `show` makes the user's names safe for where the sentence goes. */
export function answerOf(comparison: Comparison, show: (name: string) => string = String): string {
  const { best, arms, bestBeatsAll } = comparison;
  const metric = show(comparison.metric);
  const winner = best && arms[0];
  const hasBaseline = arms.some(({ verdict }) => verdict === "baseline");
  const lost = arms.filter(({ missing }) => missing > 0).length;
  const caveat = lost > 0 ? `; ${lost} ${lost === 1 ? "arm" : "arms"} lost seeds` : "";
  if (winner) {
    const { difference, interval } = figuresOf(winner);
    const rival = `${hasBaseline ? "the baseline" : "the runner-up"} ${show(armName(winner.against ?? {}))}`;
    const doubt = bestBeatsAll ? "" : ", but is not clearly ahead of every other arm";
    return `${show(armName(winner.parameters))} has better ${metric} than ${rival}, by ${difference} (95% interval ${interval})${doubt}${caveat}.`;
  }
  if (!hasBaseline) return `No arm is clearly the best on ${metric}${caveat}.`;
  const counts = (["better", "worse", "same", "unclear", "incomplete"] as const).flatMap((kind) => {
    const count = arms.filter(({ verdict }) => verdict === kind).length;
    return count > 0 ? [`${count} ${kind}`] : [];
  });
  const opening = arms.some(({ verdict }) => verdict === "better")
    ? `No arm is clearly the best on ${metric}; against the baseline`
    : `No arm has clearly better ${metric} than the baseline`;
  return `${opening}: ${counts.join(", ")}${caveat}.`;
}

/** An arm's numbers as text, each rounded to its uncertainty. What it lacks is empty. */
export function figuresOf(arm: ArmResult): Record<"mean" | "difference" | "interval" | "pAdjusted", string> {
  const { mean, sd, difference, interval, pAdjusted } = arm;
  const half = interval && (interval[1] - interval[0]) / 2;
  const signed = (value: number): string => (value > 0 ? "+" : "") + rounded(value, half ?? sd);
  return {
    mean: mean === null ? "" : rounded(mean, sd ?? half) + (sd === null ? "" : ` ± ${rounded(sd, sd)}`),
    difference: difference === null ? "" : signed(difference),
    interval: interval ? interval.map(signed).join(" to ") : "",
    pAdjusted: pAdjusted === null ? "" : pAdjusted < 0.001 ? "<0.001" : pAdjusted.toPrecision(2),
  };
}

export function verdictOf({ verdict, seedsNeeded, examplesNeeded }: ArmResult): string {
  if (seedsNeeded) return `${verdict}: about ${seedsNeeded} seeds would settle it`;
  return examplesNeeded ? `${verdict}: about ${examplesNeeded} examples would settle it` : verdict;
}
