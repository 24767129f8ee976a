import { ALPHA, type Question } from "./comparison.ts";
import { tCritical, zCritical } from "./distributions.ts";
import type { Estimate } from "./estimates.ts";

/** "Enough" seeds find a real difference four times in five. */
const MISS = 0.2;
/** In standard deviations. A design that needs a larger difference finds only what is plain to the eye. */
const LARGEST_USEFUL = 5;

interface Design {
  readonly comparisons: number;
  /** One sample of differences, where Welch's test has two of values. */
  readonly isPaired: boolean;
}

/**
 * About how many seeds or examples would show the difference that was seen, or that it is within the
 * margin. This is the normal formula with Guenther's correction. Null where no number would.
 */
export function countNeeded(estimate: Estimate, design: Design, margin?: number): number | null {
  const toShow = (gap: number, chance: number): number => {
    const z = zCritical(chance / design.comparisons);
    const normal = (((z + zCritical(MISS)) * estimate.noise) / gap) ** 2;
    return gap > 0 ? normal + (z * z) / (design.isPaired ? 2 : 4) : Infinity;
  };
  const size = Math.abs(estimate.difference);
  const count = Math.min(toShow(size, ALPHA / 2), toShow((margin ?? 0) - size, ALPHA));
  if (!(count < 1e6)) return null;
  const step = 10 ** Math.max(0, Math.floor(Math.log10(count)) - 1);
  return Math.max(estimate.n + 1, Math.ceil(count / step) * step);
}

/** The smallest difference that a design is likely to find, in standard deviations over seeds. */
function detectableDifference(seeds: number, { comparisons, isPaired }: Design): number {
  const samples = isPaired ? 1 : 2;
  const df = samples * (seeds - 1);
  return (tCritical(ALPHA / 2 / comparisons, df) + tCritical(MISS, df)) * Math.sqrt(samples / seeds);
}

/** For a plan: says that its seeds are too few to tell anything, or is null. `arms` counts the baseline. */
export function tooFewSeeds(
  { seeds, arms }: { readonly seeds: number; readonly arms: number },
  question: Pick<Question, "baseline" | "paired" | "unit">,
): string | null {
  if (question.unit !== undefined) return null;
  const design = { comparisons: question.baseline ? Math.max(1, arms - 1) : 1, isPaired: !!question.paired };
  let enough = 3;
  while (detectableDifference(enough, design) > LARGEST_USEFUL) enough += 1;
  if (seeds >= enough) return null;
  if (seeds < 2) return `With one seed, no arm can be told from another. Use at least ${enough} seeds.`;
  const size = Math.round(detectableDifference(seeds, design));
  return `With ${seeds} seeds, only a difference of about ${size} standard deviations is likely to be found. Use at least ${enough} seeds.`;
}
