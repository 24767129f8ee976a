import { code } from "../../messages/text/escape.ts";
import { momentsOf } from "../../protocol/statistics/moments.ts";
import { supportsChange } from "./changes.ts";
import type { Claim } from "./claims.ts";
import { Naming } from "./naming.ts";
import { readingsOf } from "./readings.ts";
import { shows, showsValue } from "./rounding.ts";
import type { Selection } from "./selection.ts";
import { AVERAGE, holds, isSupported } from "./trace.ts";
import { COUNT, type Value } from "./values.ts";
import {
  confirmed,
  contradicted,
  describe,
  type Known,
  leafOf,
  nameOf,
  type Traced,
  unconfirmed,
} from "./verdict.ts";

const ENDS = {
  low: /(?:^|[_.])(?:lo|low|lower|lb)(?:$|[_.])/i,
  high: /(?:^|[_.])(?:hi|high|upper|ub)(?:$|[_.])/i,
};
const INTERVAL = /(?:^|[_.])(?:ci|cis|interval|bounds)(?:$|[_.\d])/i;
const MOST_HOLDERS = 400;
const MOST_SIDES = 50;
const SHORT_SENTENCE = 24;

/** A number is confirmed only if the text ties it to one value, and contradicted only if no value is left for it. */
export function traceMeasurement(claim: Claim, known: Known): Traced {
  const { all, words } = known;
  const naming = new Naming(claim, all);
  const readings = readingsOf(claim.names, all);
  const ends = endsOf(claim, all);
  if (ends.length > 0) return traceEnd(claim, ends, naming, known);
  const isOneSeed = oneSeedAsMean(claim, readings, naming);
  if (isOneSeed) return isOneSeed;
  const holders = holdersOf(claim, all.values, all).filter((value) => !naming.rulesOut(value));
  const inPoints = { ...claim, amount: { ...claim.amount, unit: "points" as const } };
  const mayBePoints =
    claim.amount.unit === "%" && isDifference(claim) && !supportsChange(claim, readings, all);
  if (mayBePoints && supportsChange(inPoints, readings, all))
    return contradicted(
      "claim-unit",
      `${code(claim.token.text)} is a difference in percentage points, and not a relative change. Write "points".`,
    );
  const [stored, another] = holders.filter((value) => /^(?:diff|difference|delta)$/i.test(leafOf(value)));
  if (
    stored &&
    !another &&
    isDifference(claim) &&
    stored.labels.slice(0, -2).some((label) => naming.isClear(label))
  )
    return confirmed(stored, `the difference in ${nameOf(stored)}`);
  if (isSupported(claim, all, words)) return tied(claim, readings, naming, known) ?? unconfirmed(holders[0]);
  if (isDifference(claim) && readings.length < 2 && isSomeGap(claim, readings[0] ?? all, all))
    return unconfirmed();
  // A difference is worked out, so some value that happens to equal it says nothing.
  const possible = isDifference(claim)
    ? holders.filter((value) => /diff|delta|gap|gain|change|ratio|speed|half/i.test(nameOf(value)))
    : holders;
  const isOutright = !claim.isCrowded && isOutrightWrong(claim, possible, readings, naming);
  return possible.length > 0 && !isOutright
    ? unconfirmed(possible[0])
    : unsupported(claim, readings[0]?.values ?? [], known);
}

/** The words pick out other values of the same metric as each that could be meant, or one cell and metric outright. */
function isOutrightWrong(
  claim: Claim,
  possible: readonly Value[],
  readings: readonly Selection[],
  naming: Naming,
): boolean {
  const metricOf = ({ series }: Value): string =>
    series.trim().replace(/[. ](?:mean|min|max|count|share)$/, "");
  const read = readings[0]?.values.slice(0, 2_000) ?? [];
  // In a short sentence every name is meant. A long one has words that match a label by chance.
  const isShort = claim.sentence.split(" ").length <= SHORT_SENTENCE;
  const lacksAName = (value: Value): boolean => {
    const alike = read.filter((other) => metricOf(other) === metricOf(value));
    const shared =
      alike[0]?.labels.filter((label) => alike.every(({ labels }) => labels.includes(label))) ?? [];
    if (isShort && alike.length > 0 && readings[0]?.words.length) return true;
    return shared.some((label) => naming.isClear(label) && !value.labels.includes(label));
  };
  const others = possible.slice(0, 20).filter((value) => !lacksAName(value));
  if (others.length === 0) return true;
  const [picked] = pickedOut(claim, readings, naming);
  const isMeant = (value: Value): boolean =>
    metricOf(value) === metricOf(picked ?? value)
      ? !AVERAGE.test(claim.clause)
      : value.labels.slice(-2).some((label) => naming.isNamed(label) && !picked?.labels.includes(label));
  return picked !== undefined && !others.some(isMeant);
}

function isDifference({ amount, before, after, clause }: Claim): boolean {
  if (amount.unit === "points" || amount.unit === "times") return true;
  return (
    /\b(?:by|(?:gap|difference|gain|drop|increase|decrease|improvement) of)$/.test(before) ||
    /^(?:\w+ )?(?:gap|difference|higher|lower|better|worse|more|less)\b/.test(after) ||
    /\bdifference\b/.test(clause)
  );
}

/** "Doubling the rate costs 3 points" names at most one side, so the other may be any. */
function isSomeGap(claim: Claim, reading: Selection, all: Selection): boolean {
  const kind = reading.values.some((value) => value.kind === "mean") ? "mean" : "plain";
  const ours = reading.values.filter((value) => value.kind === kind).slice(0, MOST_SIDES);
  const series = new Set(ours.map((value) => value.series));
  const theirs = all.values.filter((value) => series.has(value.series));
  all.meter.spent += (all.values.length + ours.length * Math.min(theirs.length, MOST_HOLDERS)) / 8;
  const differsByOneName = (a: Value, b: Value): boolean =>
    reading.words.length < 2 ||
    a.labels.filter((label) => label.field !== "name" && !b.labels.includes(label)).length === 1;
  return ours.some((a) =>
    theirs
      .slice(0, MOST_HOLDERS)
      .some(
        (b) =>
          a.series === b.series &&
          a.value !== b.value &&
          shows(claim, a.value - b.value, true) &&
          differsByOneName(a, b),
      ),
  );
}

function holdersOf(claim: Claim, values: readonly Value[], { meter }: Selection): Value[] {
  meter.spent += values.length / 8;

  const fits = ({ kind, series }: Value): boolean =>
    kind !== "setting" &&
    (kind === "spread") === claim.isSpread &&
    (claim.amount.unit === "" || (kind !== "total" && !series.endsWith(COUNT)));
  return values
    .filter((value) => showsValue(claim, value.value, value.isFraction) && fits(value))
    .slice(0, MOST_HOLDERS);
}

/** The stored ends of intervals, if the number is one. */
function endsOf({ role }: Claim, all: Selection): Value[] {
  if (role !== "low" && role !== "high") return [];
  all.meter.spent += all.values.length / 8;
  const other = ENDS[role === "low" ? "high" : "low"];
  return all.values.filter(
    (value) => ENDS[role].test(leafOf(value)) || (INTERVAL.test(leafOf(value)) && !other.test(leafOf(value))),
  );
}

function traceEnd(claim: Claim, ends: readonly Value[], naming: Naming, known: Known): Traced {
  const left = ends
    .slice(0, 5_000)
    .filter((value) => !naming.rulesOut({ ...value, labels: value.labels.slice(0, -1) }));
  const [holder] = holdersOf(claim, left, known.all);
  if (holder) return left.length <= 2 ? confirmed(holder) : unconfirmed(holder);
  return isSupported({ ...claim, role: null }, known.all, known.words) && left.length > 2
    ? unconfirmed()
    : unsupported(claim, left, known);
}

function oneSeedAsMean(claim: Claim, [reading]: readonly Selection[], naming: Naming): Traced | null {
  if (
    !reading ||
    !AVERAGE.test(claim.clause) ||
    /±|\+\/-|\b(?:seed|from|between|range\w*|min\w*|max\w*)\b/.test(claim.clause)
  )
    return null;
  const seedOf = ({ labels }: Value) =>
    labels.find(({ field, text }) => /seed$/i.test(field) || /^seed/i.test(text));
  const holders = holdersOf(claim, reading.values, reading).filter(({ kind }) => kind !== "other");
  const [holder] = holders;
  if (
    !holder ||
    holders.some(
      (value) =>
        !seedOf(value) ||
        /mean|avg/i.test(leafOf(value)) ||
        value.labels.some((label) => label === seedOf(value) && naming.isClear(label)),
    )
  )
    return null;
  if (
    reading
      .poolsBy(() => true)
      .some(({ values, mean, isFraction }) => values.length > 1 && showsValue(claim, mean, isFraction))
  )
    return null;
  const own = reading.values.filter(({ series }) => series === holder.series);
  if (own.length < 2) return null;
  const { mean } = momentsOf(own.map(({ value }) => value));
  return contradicted(
    "claim-mean",
    `${code(claim.token.text)} is one seed's value: ${describe(holder)}. The mean of the ${own.length} is ${Number(mean.toPrecision(6))}.`,
    holder,
  );
}

/** Null unless there is one way to read the names, and it leaves one value, or the seeds of one. */
function tied(claim: Claim, readings: readonly Selection[], naming: Naming, { all }: Known): Traced | null {
  if (claim.rough || claim.unnamed) return null;
  const [reading] = readings;
  if (!reading) return null;
  if (isDifference(claim)) {
    const sides = readings.map(
      (side) => new Set(side.values.filter(({ kind }) => kind === "plain").map(cellOf)),
    );
    const isPair = sides.length === 2 && sides.every(({ size }) => size === 1);
    const source = `the difference of ${readings.map(({ words }) => words.join(" ").replaceAll("~", "")).join(" and ")}`;
    return isPair && supportsChange({ ...claim, others: [] }, readings, all)
      ? { status: "confirmed", source }
      : null;
  }
  const own = holds(claim, reading) ? pickedOut(claim, readings, naming) : [];
  const [first] = own;
  if (!first) return null;
  const { mean, sd } = momentsOf(own.map(({ value }) => value));
  if (claim.isSpread)
    return sd !== null && shows(claim, sd)
      ? { status: "confirmed", source: `the standard deviation of ${cellOf(first)}` }
      : null;
  if (!showsValue(claim, mean, first.isFraction)) return null;
  return confirmed(
    first,
    own.length > 1 ? `the mean of ${own.length} values of ${cellOf(first)}` : undefined,
  );
}

/** Two readings that part over words that are equally near the number. */
function isAsNear({ names }: Claim, a: Selection, b: Selection): boolean {
  const tierOf = (one: Selection, other: Selection): number =>
    names.findIndex((tier) => tier.some((word) => one.words.includes(word) && !other.has(word)));
  return tierOf(b, a) >= 0 && tierOf(b, a) <= tierOf(a, b);
}

/** The values of one metric that the words pick out: one cell's seeds, or what a stated mean is over. */
function pickedOut(claim: Claim, readings: readonly Selection[], naming: Naming): Value[] {
  const [reading, ...others] = readings;
  if (!reading || claim.unnamed || (others.length > 0 && !claim.isTight)) return [];
  if (others.some((other) => isAsNear(claim, reading, other))) return [];
  const measured = reading.values.filter(({ kind, series }) => kind === "plain" && !series.endsWith(COUNT));
  const byName = measured.filter(({ labels }) => labels.slice(-1).some((leaf) => naming.isClear(leaf)));
  const likely = byName.length > 0 ? byName : measured;
  const outermost = likely.reduce((fewest, { labels }) => Math.min(fewest, labels.length), Infinity);
  const own = likely.filter(({ labels }) => labels.length === outermost);
  const [first] = own;
  if (!first || naming.rulesOut(first) || own.some(({ series }) => series !== first.series)) return [];
  return AVERAGE.test(claim.clause) || own.every((value) => cellOf(value) === cellOf(first)) ? own : [];
}

function cellOf(value: Value): string {
  return nameOf({
    ...value,
    labels: value.labels.filter(({ field, text }) => !/seed$/i.test(field) && !/(?:^|,)seed/i.test(text)),
  });
}

/** The hint keeps to the metric that is named, and never offers a setting or a count. */
function unsupported(
  { token, amount, names }: Claim,
  candidates: readonly Value[],
  { all, words }: Known,
): Traced {
  const metrics = names.flat().filter((word) => words.isMetric(word));
  const measured = candidates.filter(({ kind }) => kind === "plain" || kind === "mean");
  const named = (last: number): Value[] =>
    measured.filter(({ labels }) =>
      labels.slice(-last).some((label) => label.words.some((word) => metrics.includes(word))),
    );
  const ofMetric = named(1).length > 0 ? named(1) : named(2);
  all.meter.spent += candidates.length * 4;
  const distance = ({ value }: Value): number =>
    Math.min(Math.abs(value - amount.value), amount.unit ? Math.abs(value * 100 - amount.value) : Infinity);
  const ranked = (ofMetric.length > 0 ? ofMetric : measured).toSorted((a, b) => distance(a) - distance(b));
  const nearest = ranked.filter(({ series }) => series === ranked[0]?.series).slice(0, 3);
  const found =
    nearest.length > 0
      ? `Nearest: ${nearest.map(describe).join(", ")}.`
      : "The results hold no such measurement.";
  const fix = "Correct it, write a reference in its place, or waive this finding.";
  return contradicted(
    "number-unsupported",
    `${code(token.text)} is not in the results for what is named around it. ${found} ${fix}`,
    nearest[0],
  );
}
