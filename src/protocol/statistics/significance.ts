import { ALPHA } from "./comparison.ts";
import { tAbove, tCritical } from "./distributions.ts";
import type { Estimate } from "./estimates.ts";

/** Two-sided. */
export function pOfDifference({ difference, se, df, pIfConstant = 1 }: Estimate): number {
  if (se === 0) return difference === 0 ? 1 : pIfConstant;
  return 2 * tAbove(Math.abs(difference) / se, df);
}

/** Of the two one-sided tests (TOST), the nearer margin gives the larger p. */
export function pOfSameness({ difference, se, df, pIfConstant = 1 }: Estimate, margin: number): number {
  const room = margin - Math.abs(difference);
  if (se === 0) return room > 0 ? pIfConstant : 1;
  return tAbove(room / se, df);
}

export function intervalOf({ difference, se, df }: Estimate): [number, number] {
  const half = tCritical(ALPHA / 2, df) * se;
  return [difference - half, difference + half];
}

/** Holm's correction. `family` may count tests that were not made, which are taken to have p = 1. */
export function holm(ps: readonly number[], family = ps.length): number[] {
  const rising = [...ps.entries()].sort(([, a], [, b]) => a - b);
  const adjusted = [...ps];
  let highest = 0;
  for (const [rank, [index, p]] of rising.entries()) {
    highest = Math.max(highest, Math.min(1, p * (family - rank)));
    adjusted[index] = highest;
  }
  return adjusted;
}
