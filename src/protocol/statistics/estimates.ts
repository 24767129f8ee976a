import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { Arm } from "./arms.ts";
import { armName, type Comparison } from "./comparison.ts";
import { momentsOf } from "./moments.ts";

/** A standard error, with its degrees of freedom. */
interface Uncertainty {
  readonly se: number;
  readonly df: number;
}

export interface Estimate extends Uncertainty {
  readonly difference: number;
  /** The seeds, or the examples, behind it. */
  readonly n: number;
  /** The standard error that one seed or example would give. */
  readonly noise: number;
  /** Where `se` is 0, the p that stands in for a t test's. */
  readonly pIfConstant?: number;
}

export interface Untestable {
  readonly verdict: "unclear" | "incomplete";
  readonly reason: string;
}

type Test = (arm: Arm, other: Arm) => Estimate | Untestable;

const RESAMPLES = 2000;
const ONE_SEED: Untestable = {
  verdict: "unclear",
  reason: "One seed says nothing about noise. Run at least 3, or compare examples with unit.",
};
// A t test would give p = 0, yet a script that ignores its seed has really run once.
const NO_SPREAD: Untestable = {
  verdict: "unclear",
  reason:
    "The seeds show no noise to measure. Check that the script uses its seed, or compare examples with unit.",
};

/** Each takes two arms that lost no seeds. */
export const TESTS: Readonly<Record<Comparison["test"], Test>> = { welch, paired, bootstrap };

function welch(arm: Arm, other: Arm): Estimate | Untestable {
  const [a, b] = [arm.moments, other.moments];
  if (!a || !b || a.sd === null || b.sd === null) return ONE_SEED;
  if (a.sd === 0 && b.sd === 0) return NO_SPREAD;
  const uncertainty = combine([...seedUncertainty(arm), ...seedUncertainty(other)]);
  return {
    difference: a.mean - b.mean,
    ...uncertainty,
    n: Math.min(a.n, b.n),
    noise: Math.hypot(a.sd, b.sd),
  };
}

function paired(arm: Arm, other: Arm): Estimate | Untestable {
  const differences = pairUp(arm.values, other.values);
  if (!differences) return unmatched("seeds", other);
  const { n, mean, sd } = momentsOf(differences);
  if (sd === null) return ONE_SEED;
  // Two equal differences are a common accident with a metric such as accuracy, and rounding hides it.
  const isConstant = sd <= 1e-9 * Math.abs(mean);
  if (isConstant && (n < 3 || arm.moments?.sd === 0)) return NO_SPREAD;
  return { difference: mean, se: sd / Math.sqrt(n), df: n - 1, n, noise: sd, pIfConstant: 0 };
}

/**
 * Resampling gives the standard error, and Student's t the rest: percentiles are too narrow for few
 * examples, and cannot give the small p that many arms need. The spread over seeds, if any, is added.
 */
function bootstrap(arm: Arm, other: Arm): Estimate | Untestable {
  const differences = pairUp(arm.examples, other.examples);
  if (!differences) return unmatched("examples", other);
  const { n, mean, sd } = momentsOf(differences);
  if (sd === null) return { verdict: "unclear", reason: "One example says nothing about noise." };
  const overExamples = { se: sd === 0 ? 0 : resampledError(differences), df: n - 1 };
  const uncertainty = combine([overExamples, ...seedUncertainty(arm), ...seedUncertainty(other)]);
  const signTest = 2 ** (1 - n);
  return { difference: mean, ...uncertainty, n, noise: uncertainty.se * Math.sqrt(n), pIfConstant: signTest };
}

/** Sorted and seeded, so that the same examples in any order give the same figures. */
function resampledError(differences: readonly number[]): number {
  const n = differences.length;
  const shares = Float64Array.from(differences, (difference) => difference / n).sort();
  const random = xoroshiro128plus(20_000_003);
  const means = Array.from({ length: RESAMPLES }, () => {
    let mean = 0;
    for (let drawn = 0; drawn < n; drawn += 1) mean += shares[uniformInt(random, 0, n - 1)] ?? 0;
    return mean;
  });
  return (momentsOf(means).sd ?? 0) * Math.sqrt(n / (n - 1));
}

function seedUncertainty({ moments }: Arm): Uncertainty[] {
  return moments?.sd ? [{ se: moments.sd / Math.sqrt(moments.n), df: moments.n - 1 }] : [];
}

/** Welch and Satterthwaite's formula, in ratios, so that no square overflows. */
function combine(parts: readonly Uncertainty[]): Uncertainty {
  const se = Math.hypot(...parts.map((part) => part.se));
  if (se === 0) return { se, df: 1 };
  return { se, df: 1 / parts.reduce((sum, part) => sum + (part.se / se) ** 4 / part.df, 0) };
}

/** Null unless both have the same keys, since dropping the odd ones could favour either. */
function pairUp(ours: ReadonlyMap<string, number>, theirs: ReadonlyMap<string, number>): number[] | null {
  if (ours.size !== theirs.size || [...ours.keys()].some((key) => !theirs.has(key))) return null;
  return [...ours].map(([key, value]) => value - (theirs.get(key) ?? Number.NaN));
}

function unmatched(what: string, other: Arm): Untestable {
  const reason = `Its ${what} are not those of ${armName(other.parameters)}, so they cannot be paired.`;
  return { verdict: "incomplete", reason };
}
