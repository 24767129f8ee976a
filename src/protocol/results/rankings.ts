import { isNonFinite } from "../metrics/values.ts";
import { type Arm, spreadOf, valuesOf } from "./arms.ts";
import { type Column, isJudged } from "./columns.ts";
import type { Labeller } from "./labels.ts";
import type { ArmMean, Mean, Ranking, Summary } from "./summary.ts";
import { isFinished, isPruned, type Row, valueIn } from "./table.ts";

const MOST_BARS = 12;
/** Sums of the same decimals can differ in their last bits. */
const TIE = 1e-14;

export function meanOf(arm: Arm, metric: string): Mean | null {
  const spread = spreadOf(valuesOf(arm, metric));
  return spread && { mean: spread.mean, sd: spread.sd, n: spread.n };
}

/** In the spec's order. An arm without any value has none. */
export function armMeans(arms: readonly Arm[], metric: string, label: Labeller<Arm>): ArmMean[] {
  return arms.flatMap((arm) => {
    const mean = meanOf(arm, metric);
    return mean ? { arm: label(arm), seeds: arm.cells.length, ...mean } : [];
  });
}

function isWhole({ n, seeds }: ArmMean): boolean {
  return n === seeds;
}

/** The seeds that survive are seldom a fair sample, so an arm that lost any is not ranked. */
export function rank(means: readonly ArmMean[]): Pick<Ranking, "whole" | "extremes"> {
  const whole = means.filter(isWhole);
  if (whole.length === 0) return { whole: 0, extremes: null };
  const extreme = (sign: number): ArmMean & { ties: number } => {
    const best = whole.reduce((so, one) => (sign * one.mean > sign * so.mean ? one : so));
    const tied = whole.filter(({ mean }) => Math.abs(mean - best.mean) <= Math.abs(best.mean) * TIE);
    return { ...(tied[0] ?? best), ties: tied.length - 1 };
  };
  return { whole: whole.length, extremes: { highest: extreme(1), lowest: extreme(-1) } };
}

/** The whole arms from the best mean to the worst, and then the others. */
export function bestFirst(arms: readonly Arm[], metric: string, goal: "max" | "min"): Arm[] {
  const scored = arms.map((arm) => {
    const mean = meanOf(arm, metric);
    return { arm, score: mean?.n === arm.cells.length ? mean.mean * (goal === "max" ? 1 : -1) : -Infinity };
  });
  return scored.sort((a, b) => Number(a.score < b.score) - Number(a.score > b.score)).map(({ arm }) => arm);
}

/** The whole arms, if there are any. Of too many, those at both ends, since either may be the good one. */
export function barsOf(means: readonly ArmMean[]): ArmMean[] {
  const bars = means.some(isWhole) ? means.filter(isWhole) : [...means];
  if (bars.length <= MOST_BARS) return bars;
  bars.sort((a, b) => b.mean - a.mean);
  return [...bars.slice(0, MOST_BARS / 2), ...bars.slice(-MOST_BARS / 2)];
}

type Loss = Omit<Summary["incomplete"]["shown"][number], "arm">;

/**
 * Gives the function that finds the first metric for which an arm of this stage lost seeds. An arm may
 * do without a metric altogether, as a baseline does, unless that is judged or is the first.
 */
export function lossFinder(columns: readonly Column[], finishedCells: number): (arm: Arm) => Loss | null {
  const numeric = columns.filter(({ isNumeric }) => isNumeric);
  const expected = numeric.filter((column, at) => at === 0 || isJudged(column)).map(({ metric }) => metric);
  const patchy = new Map(
    numeric.flatMap(({ metric, finite }, at) => (finite < finishedCells ? [[metric, at]] : [])),
  );
  return (arm) => {
    const reported = patchy.size > 0 ? arm.cells.flatMap(({ metrics }) => Object.keys(metrics)) : [];
    const doubtful = [...new Set(reported.filter((metric) => patchy.has(metric)))].sort(
      (a, b) => (patchy.get(a) ?? 0) - (patchy.get(b) ?? 0),
    );
    const seeds = arm.cells.length;
    // A pruned cell owes no value.
    const owed = arm.cells.filter((cell) => !isPruned(cell)).length;
    const metric = [...expected, ...doubtful].find((name) => valuesOf(arm, name).length < owed);
    if (metric === undefined) return null;
    const lost = new Set(arm.cells.flatMap((cell) => howLost(cell, metric) ?? []));
    return { metric, n: valuesOf(arm, metric).length, seeds, lost: [...lost] };
  };
}

/** Null if the cell has a finite value. */
export function howLost(cell: Row, metric: string): string | null {
  if (!isFinished(cell)) return cell.before === "failed" ? "failed" : cell.state;
  const value = valueIn(cell, metric);
  if (value === undefined) return "no value";
  if (typeof value === "number") return null;
  return isNonFinite(value) ? value : "not a number";
}
