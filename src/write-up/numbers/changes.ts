import type { Claim } from "./claims.ts";
import { distinct, MAX_NAMES } from "./readings.ts";
import { shows, showsValue } from "./rounding.ts";
import type { Pool, Selection } from "./selection.ts";

/** Whether the number is a difference, a relative change or a ratio of what is named. */
export function supportsChange(claim: Claim, readings: readonly Selection[], all: Selection): boolean {
  const { amount, sentence } = claim;
  const relative = amount.unit === "times" || /ratio|factor/.test(sentence);
  const unsigned = { ...claim, amount: { ...amount, value: Math.abs(amount.value) } };
  const compares = (a: number, b: number): boolean => {
    all.meter.spent += 2;
    if (a === b) return amount.value === (relative ? 1 : 0);
    const share = amount.unit === "%" && showsValue(unsigned, Math.abs((a - b) / b), true);
    if (share || (relative && shows(claim, a / b, true))) return true;
    const isAbsolute = amount.unit === "%" ? /\babsolute\b/.test(sentence) : amount.unit !== "times";
    return isAbsolute && shows(claim, a - b, true);
  };
  const between = (these: readonly number[], those: readonly number[]): boolean =>
    these.some((a) => those.some((b) => compares(a, b) || compares(b, a)));
  if (claim.others.some((a, at) => between([a], claim.others.slice(at + 1)))) return true;
  return comparedPools(claim, readings, all).some(([a, b]) => between(pointsOf(a), pointsOf(b)));
}

function comparedPools(claim: Claim, readings: readonly Selection[], all: Selection): [Pool, Pool][] {
  const order = [...new Set(claim.names.flat())].slice(0, MAX_NAMES);
  const named =
    readings.length > 1
      ? readings
      : distinct([...readings, ...order.map((word) => all.narrow([word, ...order]))]);
  const sides = named.map((side) => side.pools().slice(0, 16));
  const own = sides.flat();
  const alike = (all: [Pool, Pool][]): [Pool, Pool][] => {
    const same = all.filter(([a, b]) => a.series === b.series && a.series !== "");
    return same.length > 0 ? same : all;
  };
  const pairs = (these: readonly Pool[], those: readonly Pool[]) =>
    these.flatMap((a) => those.map((b): [Pool, Pool] => [a, b]));
  if (named.length > 1)
    return sides
      .slice(0, 6)
      .flatMap((side, at) => sides.slice(at + 1, 6).flatMap((other) => alike(pairs(side, other))));
  // With one side named or none, the other is any cell that differs by one name.
  const rest = named
    .flatMap((side) => [side, ...widened(side, all)])
    .filter(({ values }) => values.length <= 200);
  const others = rest.flatMap((side) => side.poolsBy(() => true)).slice(0, 100);
  return pairs(own, others).filter(([a, b]) => a.series === b.series);
}

function pointsOf({ values, mean }: Pool): readonly number[] {
  return values.length > 1 && values.length <= 2 ? [mean, ...values] : [mean];
}

function widened({ words }: Selection, all: Selection): Selection[] {
  return words.map((dropped) => all.narrow(words.filter((word) => word !== dropped)));
}
