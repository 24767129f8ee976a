import { listed, quoted } from "../metrics/values.ts";
import { isSeed } from "../results/arms.ts";
import { type Arm, armsOf } from "./arms.ts";
import { baselinesOf, matchingArms } from "./baselines.ts";
import {
  ALPHA,
  type ArmResult,
  armName,
  CannotCompare,
  type Comparison,
  type Observation,
  type Question,
} from "./comparison.ts";
import { type Estimate, TESTS, type Untestable } from "./estimates.ts";
import { countNeeded } from "./power.ts";
import { holm, intervalOf, pOfDifference, pOfSameness } from "./significance.ts";

export type Compared =
  { readonly ok: true; readonly value: Comparison } | { readonly ok: false; readonly problem: string };

interface Rules {
  readonly test: Comparison["test"];
  /** 1 where higher is better, and -1 where lower is. */
  readonly sign: number;
  readonly margin: number | undefined;
}

type Judgement = Partial<ArmResult> & Pick<ArmResult, "verdict">;

interface Judged {
  readonly judgements: Map<Arm, Judgement>;
  readonly notes: readonly string[];
}

/** Answers the question from the cells, or says why it does not fit them. */
export function compare(cells: readonly Observation[], question: Question): Compared {
  return tryComparing(() => comparisonOf(cells, question));
}

export function tryComparing(make: () => Comparison): Compared {
  try {
    return { ok: true, value: make() };
  } catch (error) {
    if (error instanceof CannotCompare) return { ok: false, problem: error.message };
    throw error;
  }
}

export function comparisonOf(cells: readonly Observation[], question: Question): Comparison {
  const { metric, goal = "max", baseline, margin } = question;
  const rules: Rules = { test: testFor(cells, question), sign: goal === "max" ? 1 : -1, margin };
  const { arms: all, notes } = armsOf(cells, question.by);
  const arms = withoutPruned(all, baseline);
  if (arms.length < all.length)
    notes.push(
      `Left out, since they were pruned: ${all.length - arms.length} of ${all.length} arms. The others were chosen by their own values, so they look better than they are.`,
    );
  const scoreOf = ({ moments }: Arm): number => (moments ? rules.sign * moments.mean : -Infinity);
  const byMean = arms.toSorted((a, b) => Math.sign(scoreOf(b) - scoreOf(a)) || 0);
  const whole = byMean.filter(({ lost }) => lost.length === 0);
  const partial = byMean.filter(({ lost }) => lost.length > 0);
  const judged = baseline ? judgeAgainstBaseline(byMean, baseline, rules) : judgeRanking(whole, rules);

  // An arm that lost seeds cannot win, but while it is ahead no other can.
  const [leader] = byMean;
  const isBest = leader !== undefined && judged.judgements.get(leader)?.verdict === "better";
  return {
    metric,
    goal,
    test: rules.test,
    best: isBest ? leader.parameters : null,
    bestBeatsAll: isBest && (!baseline || pOfLeading(leader, whole.slice(1), rules) < ALPHA),
    arms: [...whole, ...partial].map((arm) => resultOf(arm, judged.judgements.get(arm))),
    notes: [...lostSeeds(partial), ...notes, ...judged.notes],
    postHoc: [],
  };
}

/** A pruned arm lost no seed by chance. The baseline stays, and so do all if nothing else would be left to compare. */
function withoutPruned(arms: Arm[], baseline: Arm["parameters"] | undefined): Arm[] {
  const baselines = new Set(baseline ? matchingArms(arms, baseline) : []);
  const left = arms.filter(
    (arm) => baselines.has(arm) || arm.values.size > 0 || arm.lost.some((how) => how !== "pruned"),
  );
  return left.length > baselines.size ? left : arms;
}

function testFor(cells: readonly Observation[], { paired, unit, by }: Question): Comparison["test"] {
  if (cells.length === 0) throw new CannotCompare("There are no cells to compare.");
  if (unit !== undefined) {
    if (cells.some(({ examples }) => examples?.size)) return "bootstrap";
    throw new CannotCompare(`No cell has a row for each example, with the column ${quoted(unit)}.`);
  }
  if (!paired) return "welch";
  const hasSeed = ({ parameters }: Observation): boolean =>
    Object.keys(parameters).some((name) => isSeed(name) && !by?.includes(name));
  if (cells.every(hasSeed)) return "paired";
  throw new CannotCompare(
    "A paired test needs a seed in every cell. Add a parameter named seed, or do not pair.",
  );
}

function judgeAgainstBaseline(arms: readonly Arm[], selector: Arm["parameters"], rules: Rules): Judged {
  const { against, notes } = baselinesOf(arms, selector);
  const judgements = judgePairs(against, rules, (ps) => holm(ps));
  for (const arm of arms) if (!against.has(arm)) judgements.set(arm, { verdict: "baseline" });
  return { judgements, notes };
}

/**
 * The data chose the leader, so a test against it is one of all possible pairs, and is corrected as such.
 * That the leader beats every other arm is a single claim, and needs no correction.
 */
function judgeRanking([leader, ...others]: readonly Arm[], rules: Rules): Judged {
  const [runnerUp] = others;
  if (!leader) return { judgements: new Map(), notes: [] };
  if (!runnerUp) {
    const alone: Judgement = {
      verdict: "unclear",
      reason: "There is no other whole arm to compare it with.",
    };
    return { judgements: new Map([[leader, alone]]), notes: [] };
  }
  const pLeading = pOfLeading(leader, others, rules);
  const pairs = (others.length * (others.length + 1)) / 2;
  const judgements = judgePairs(new Map(others.map((arm) => [arm, leader])), rules, (ps, claim) =>
    holm(ps, pairs).map((p) => (claim === "differs" ? Math.min(p, pLeading) : p)),
  );
  const lead = judgePairs(new Map([[leader, runnerUp]]), rules, ([p = 1], claim) => [
    claim === "differs" ? pLeading : Math.min(1, p * pairs),
  ]);
  return { judgements: new Map([...judgements, ...lead]), notes: [] };
}

function pOfLeading(leader: Arm, others: readonly Arm[], rules: Rules): number {
  return others.reduce((largest, arm) => {
    const estimate = estimateOf(leader, arm, rules);
    return Math.max(largest, "verdict" in estimate ? 1 : pOfDifference(estimate));
  }, 0);
}

function estimateOf(arm: Arm, other: Arm, { test }: Rules): Estimate | Untestable {
  if (arm.lost.length > 0) return { verdict: "incomplete", reason: lostReason(arm) };
  if (other.lost.length > 0) return { verdict: "incomplete", reason: "Its baseline lost seeds." };
  const estimate = TESTS[test](arm, other);
  if ("verdict" in estimate || Number.isFinite(estimate.difference + 13 * estimate.se)) return estimate;
  return { verdict: "unclear", reason: "The values are too large to subtract." };
}

function judgePairs(
  against: ReadonlyMap<Arm, Arm>,
  rules: Rules,
  adjust: (ps: number[], claim: "differs" | "same") => number[],
): Map<Arm, Judgement> {
  const judgements = new Map<Arm, Judgement>();
  const tested: { arm: Arm; other: Arm; estimate: Estimate; p: number; pSame: number }[] = [];
  for (const [arm, other] of against) {
    const estimate = estimateOf(arm, other, rules);
    if ("verdict" in estimate) {
      const difference = finite(arm.moments && other.moments && arm.moments.mean - other.moments.mean);
      judgements.set(arm, { ...estimate, difference, against: other.parameters });
    } else {
      const pSame = rules.margin === undefined ? 1 : pOfSameness(estimate, rules.margin);
      tested.push({ arm, other, estimate, p: pOfDifference(estimate), pSame });
    }
  }
  const differs = adjust(
    tested.map(({ p }) => p),
    "differs",
  );
  const same = adjust(
    tested.map(({ pSame }) => pSame),
    "same",
  );
  for (const [index, { arm, other, estimate, p }] of tested.entries()) {
    const { difference } = estimate;
    const pAdjusted = differs[index] ?? 1;
    const figures = { difference, interval: intervalOf(estimate), p, pAdjusted, against: other.parameters };
    // A difference that is real but within the margin is one that the user said does not matter.
    if ((same[index] ?? 1) < ALPHA) judgements.set(arm, { ...figures, verdict: "same" });
    else if (pAdjusted < ALPHA)
      judgements.set(arm, { ...figures, verdict: rules.sign * difference > 0 ? "better" : "worse" });
    else judgements.set(arm, { ...figures, verdict: "unclear", ...toSettle(estimate, tested.length, rules) });
  }
  return judgements;
}

function toSettle(estimate: Estimate, comparisons: number, { test, margin }: Rules): Partial<ArmResult> {
  const count = countNeeded(estimate, { comparisons, isPaired: test !== "welch" }, margin);
  if (count === null)
    return { reason: "The difference is too small to settle. A margin can show it to be the same." };
  return test === "bootstrap" ? { examplesNeeded: count } : { seedsNeeded: count };
}

function resultOf(arm: Arm, judgement: Judgement = { verdict: "incomplete" }): ArmResult {
  return {
    parameters: arm.parameters,
    n: arm.values.size,
    missing: arm.lost.length,
    mean: arm.moments?.mean ?? null,
    sd: finite(arm.moments?.sd),
    difference: null,
    interval: null,
    p: null,
    pAdjusted: null,
    ...judgement,
    against: judgement.against ?? null,
    ...(arm.lost.length > 0 && { reason: lostReason(arm) }),
  };
}

function finite(value: number | null | undefined): number | null {
  return Number.isFinite(value) ? (value as number) : null;
}

function lostReason({ lost, values }: Arm): string {
  return `It lost ${lost.length} of ${lost.length + values.size} seeds: ${listed([...new Set(lost)])}.`;
}

function lostSeeds(arms: readonly Arm[]): string[] {
  if (arms.length === 0) return [];
  return [`Not ranked, for lost seeds: ${listed(arms.map(({ parameters }) => armName(parameters)))}.`];
}
