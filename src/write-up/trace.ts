import type { Claim } from "./claims.ts";
import type { Pool, Selection } from "./selection.ts";
import type { Vocabulary } from "./vocabulary.ts";

const AVERAGE = /\b(?:mean|averag\w+|overall|pooled)\b/;
const SPREAD =
  /±|\+\/-|σ|\b(?:sd|std|sem?|stdev|deviation|error|spread|range|spans?|var(?:y|ies|iance)|ci|interval)\b/;
const CHANGE =
  /δ|\b(?:by|gap|diff\w*|delta|change|gain\w*|drop|lift|increase|decrease|reduction|improvement|margin|lead|ratio|factor|relative|higher|lower|better|worse|more|less|fewer|above|below|ahead|behind|faster|slower|apart)\b/;
const MAX_NAMES = 16;

/** Each way to take the names: nearer ones bind first, and rivals that are equally near each get a turn. */
export function readingsOf(tiers: Claim["names"], all: Selection): Selection[] {
  const order = [...new Set(tiers.flat())].slice(0, MAX_NAMES);
  const readings = new Set([all.narrow(order)]);
  let nearer: string[] = [];
  for (const tier of tiers) {
    const words = order.filter((word) => tier.includes(word) && !nearer.includes(word));
    for (const word of words) readings.add(all.narrow([...nearer, word, ...order]));
    nearer = [...nearer, ...words];
  }
  return [...readings];
}

export function isSupported(claim: Claim, all: Selection, known: Vocabulary): boolean {
  const { amount, clause, before, sentence } = claim;
  const readings = readingsOf(claim.names, all);
  if (claim.exact.length > 1 && all.narrow(claim.exact).values.some(({ value }) => shows(claim, value)))
    return true;
  if (amount.outOf !== null) return supportsFraction(claim, amount.outOf, readings, known);
  if (readings.some((reading) => holds(claim, reading))) return true;

  // "Up from 0.7" and "0.8 against 0.7" leave out whose number the other is.
  const unnamed =
    /\b(?:from|vs|versus|against|compared (?:with|to))$/.test(before) && !claim.names[0]?.length;
  if (unnamed && readings.some((reading) => widened(reading, all).some((wide) => holds(claim, wide))))
    return true;
  if (AVERAGE.test(clause) && readingsOf(claim.names.slice(0, 2), all).some((near) => holds(claim, near)))
    return true;

  const changes = amount.signed || amount.unit === "points" || amount.unit === "times" || CHANGE.test(clause);
  if (!changes) return false;
  const relative = amount.unit === "times" || /ratio|factor/.test(sentence);
  const compares = (a: number, b: number): boolean => {
    all.meter.spent += 2;
    if (a === b) return amount.value === 0;
    const share = amount.unit === "%" && shows(claim, (a - b) / b, true);
    return relative && shows(claim, a / b, true)
      ? true
      : share || (amount.unit !== "times" && shows(claim, a - b, true));
  };
  const between = (these: readonly number[], those: readonly number[]): boolean =>
    these.some((a) => those.some((b) => compares(a, b) || compares(b, a)));
  if (claim.others.length > 1 && between(claim.others, claim.others)) return true;
  if (
    readings.some(({ values }) => values.length < 9 && values.some(({ value }) => shows(claim, value, true)))
  )
    return true;
  return comparedPools(claim, readings, all).some(([a, b]) => between(pointsOf(a), pointsOf(b)));
}

function comparedPools(claim: Claim, readings: readonly Selection[], all: Selection): [Pool, Pool][] {
  const order = [...new Set(claim.names.flat())].slice(0, MAX_NAMES);
  const named = [...new Set([...readings, ...order.map((word) => all.narrow([word, ...order]))])];
  const sides = named.map((side) => side.pools().slice(0, 16));
  const own = sides.flat();
  const pairs = (these: readonly Pool[], those: readonly Pool[]) =>
    these.flatMap((a) => those.map((b): [Pool, Pool] => [a, b]));
  if (named.length > 1)
    return sides.slice(0, 6).flatMap((side, at) => pairs(side, sides.slice(at + 1, 6).flat()));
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

function holds(claim: Claim, reading: Selection): boolean {
  const { clause, before, amount } = claim;
  const isSpread = /(?:±|\+\/-)$/.test(before);
  // Among many values one is always near, so a stated mean must be a mean.
  const onlyMeans = AVERAGE.test(clause) && reading.values.length > 24;
  reading.meter.spent += reading.values.length;
  const stored = reading.values.some(({ value, kind }) => {
    if (kind === "spread" ? !SPREAD.test(clause) : onlyMeans && kind === "plain") return false;
    return (kind !== "total" || amount.unit === "") && shows(claim, value);
  });
  if (stored) return true;
  return reading.pools().some(({ values, mean }) => {
    if (!isSpread && shows(claim, mean)) return true;
    return values.length > 1 && summaries(claim, values, mean, reading).some((value) => shows(claim, value));
  });
}

function summaries(
  { clause, sentence }: Claim,
  values: readonly number[],
  mean: number,
  { meter }: Selection,
): number[] {
  const interval = /\b(?:ci|interval)\b/.test(sentence);
  const [spread, median, sum] = [SPREAD, /median/, /\b(?:total|sum|together)\b/].map((cue) =>
    cue.test(clause),
  );
  if (!spread && !median && !sum && !interval) return [];
  const n = values.length;
  meter.spent += n * 4;
  const sorted = values.toSorted((a, b) => a - b);
  const at = (index: number): number => sorted.at(index) ?? 0;
  const variance = values.reduce((total, value) => total + (value - mean) ** 2, 0) / (n - 1);
  const [sd, error] = [Math.sqrt(variance), Math.sqrt(variance / n)];
  return [
    ...(spread ? [sd, sd * Math.sqrt((n - 1) / n), error, at(-1) - at(0), at(0), at(-1)] : []),
    ...(interval ? [1.96 * error, mean - 1.96 * error, mean + 1.96 * error] : []),
    ...(median ? [(at((n - 1) >> 1) + at(n >> 1)) / 2] : []),
    ...(sum ? [mean * n] : []),
  ];
}

function supportsFraction(
  claim: Claim,
  outOf: number,
  readings: readonly Selection[],
  known: Vocabulary,
): boolean {
  const { value: part, whole } = claim.amount;
  if (!whole) return readings.some((reading) => holds(claim, reading));
  const tally = /\b(?:cell|seed|run|condition|group|source|setting|config\w*|task|arm)s\b/.test(claim.clause);
  const judged = /\b(?:met|criterion)\b/.test(claim.sentence) && known.isMetric("met");
  // Which cells a tally counts is said in words that cannot be checked.
  if (!judged && (tally || (outOf < 50 && !known.isTotal(outOf)))) return part <= outOf;
  return readings.some((reading) => {
    reading.meter.spent += reading.values.length;
    const matches = (value: number): boolean => value === part || Math.abs(value * outOf - part) < 0.5;
    const summed = reading.pools().some(({ values, mean }) => Math.abs(mean * values.length - part) < 1e-6);
    return (
      summed || reading.values.some(({ value, kind }) => matches(value) && (kind !== "total" || !judged))
    );
  });
}

/** Whether `value`, as it is or as a percentage, rounds to what the claim shows. */
function shows({ amount, before }: Claim, value: number, eitherSign = false): boolean {
  const [shown, real] = eitherSign ? [Math.abs(amount.value), Math.abs(value)] : [amount.value, value];
  const near = (scaled: number): boolean => {
    const off = Math.abs(scaled - shown);
    if (off <= amount.slack * (1 + 1e-6) + Math.abs(shown) * 1e-14) return true;
    return (
      off <= Math.abs(shown) * 0.03 &&
      /(?:~|≈|about|around|roughly|approximately|nearly|almost)$/.test(before)
    );
  };
  if (amount.unit === "times") return near(real);
  if (amount.unit === "")
    return near(real) || (Math.abs(real) <= 1 && Math.abs(shown) > 1 && near(real * 100));
  return near(real * 100) || near(real);
}
