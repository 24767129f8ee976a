import * as z from "zod";
import type { Parameters } from "../spec/cells.ts";
import { groupBy } from "../text/group-by.ts";
import {
  type ArmResult,
  armName,
  armResultSchema,
  type Comparison,
  comparisonSchema,
  type PostHoc,
  VERDICTS,
} from "./comparison.ts";
import { rounded, withSpread } from "./rounding.ts";

// A comparison in words, the same in a comment, a draft and a terminal.

const shownArm = armResultSchema
  .omit({ parameters: true, against: true })
  .extend({ label: z.string(), against: z.string().nullable() });

/** A comparison with its arms named and counted, so that the list of them can be cut. */
export const answerSchema = comparisonSchema.omit({ arms: true, best: true }).extend({
  /** The first arm is the best. */
  hasBest: z.boolean(),
  verdicts: z.record(z.enum(VERDICTS), z.number()),
  armsThatLostSeeds: z.number(),
  arms: z.array(shownArm),
  armCount: z.number(),
});

export type Answer = z.output<typeof answerSchema>;
export type ShownArm = z.output<typeof shownArm>;
export type Figures = Record<"mean" | "difference" | "interval" | "p", string>;
type Tested = Omit<ArmResult, "parameters" | "against">;

export const TEST_NAMES: Readonly<Record<Comparison["test"], string>> = {
  welch: "Welch's t test",
  paired: "a t test, paired by seed",
  bootstrap: "a paired bootstrap over examples",
};

const POST_HOC: Readonly<Record<PostHoc, string>> = {
  chosen: "chosen after the results were in",
  changed: "changed after the results were in",
  extended: "repeated after adding seeds or changing the cells",
  repeated: "repeated after earlier results were in",
};

export function answerOf(
  comparison: Comparison,
  label: (parameters: Parameters) => string = armName,
): Answer {
  const { arms, best, ...rest } = comparison;
  const counts = VERDICTS.map((kind) => [kind, arms.filter(({ verdict }) => verdict === kind).length]);
  return {
    ...rest,
    hasBest: best !== null,
    verdicts: Object.fromEntries(counts),
    armsThatLostSeeds: arms.filter(({ missing }) => missing > 0).length,
    arms: arms.map(({ parameters, against, ...arm }) => ({
      ...arm,
      label: label(parameters),
      against: against && label(against),
    })),
    armCount: arms.length,
  };
}

/** The answer in one sentence. `show` makes the user's names safe for where it goes. */
export function answerSentence(
  answer: Answer,
  show: (name: string) => string,
  figures: (arm: ShownArm) => Figures = figuresOf,
): string {
  const {
    arms: [winner],
    hasBest,
    bestBeatsAll,
    verdicts,
    armsThatLostSeeds: lost,
  } = answer;
  const metric = show(answer.metric);
  if (answer.problem !== undefined) return `The comparison of ${metric} could not be made.`;
  const caveat = lost > 0 ? `; ${lost} ${lost === 1 ? "arm" : "arms"} lost seeds` : "";
  if (hasBest && winner) {
    const { difference, interval } = figures(winner);
    const rival = `${verdicts.baseline > 0 ? "the baseline" : "the runner-up"} ${show(winner.against ?? "")}`;
    const doubt = bestBeatsAll ? "" : ", but is not clearly ahead of every other arm";
    return `${show(winner.label)} has better ${metric} than ${rival}: the difference is ${difference} (95% interval ${interval})${doubt}${caveat}.`;
  }
  if (verdicts.baseline === 0) return `No arm is clearly the best on ${metric}${caveat}.`;
  const counts = VERDICTS.flatMap((kind) =>
    kind !== "baseline" && verdicts[kind] > 0
      ? `${verdicts[kind]} ${verdicts[kind] === 1 ? "arm is" : "arms are"} ${kind === "same" ? "the same" : kind}`
      : [],
  );
  const opening =
    verdicts.better > 0
      ? `No arm is clearly the best on ${metric}; against the baseline`
      : `No arm has clearly better ${metric} than the baseline`;
  return `${opening}: ${counts.join(", ")}${caveat}.`;
}

/** Null for a comparison that was fixed before any result. */
export function postHocSentence(labels: readonly PostHoc[]): string | null {
  if (labels.length === 0) return null;
  return `Post hoc: this comparison was ${labels.map((label) => POST_HOC[label]).join(", and ")}, so its stated error rate does not hold.`;
}

export function methodSentence({ goal, test, verdicts }: Answer): string {
  const from =
    verdicts.baseline > 0 ? "" : " Differences are from the leading arm, and its own is from the runner-up.";
  return `${goal === "max" ? "Higher" : "Lower"} is better. The test is ${TEST_NAMES[test]}. Holm's correction applies to p, and not to the intervals.${from}`;
}

/** An arm's numbers as text, each rounded to its uncertainty. What it lacks is empty. `scale` is 100 for percent. */
export function figuresOf({ mean, sd, difference, interval, pAdjusted }: Tested, scale = 1): Figures {
  const uncertainty = interval ? interval[1] / 2 - interval[0] / 2 : sd;
  const signed = (value: number): string =>
    (value > 0 ? "+" : "") + rounded(value * scale, uncertainty && uncertainty * scale);
  return {
    mean: mean === null ? "" : withSpread({ mean, sd }),
    difference: difference === null ? "" : signed(difference),
    interval: interval ? interval.map(signed).join(" to ") : "",
    p: pAdjusted === null ? "" : shownP(pAdjusted),
  };
}

/** Never rounded onto the other side of 0.05. */
function shownP(p: number): string {
  if (p < 0.001) return "<0.001";
  const short = p.toPrecision(2);
  return p < 0.05 && Number(short) >= 0.05 ? "<0.05" : short;
}

export function verdictOf({ verdict, seedsNeeded, examplesNeeded }: Tested): string {
  if (seedsNeeded) return `${verdict}: about ${seedsNeeded} seeds would settle it`;
  return examplesNeeded ? `${verdict}: about ${examplesNeeded} examples would settle it` : verdict;
}

/** Each reason once, with the first arm that has it. */
export function reasonsOf({ arms }: Answer): { label: string; more: number; reason: string }[] {
  return [...groupBy(arms, ({ reason }) => reason)].flatMap(([reason, [{ label }, ...others]]) =>
    reason === undefined ? [] : { label, more: others.length, reason },
  );
}
