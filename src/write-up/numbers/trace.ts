import { momentsOf } from "../../protocol/statistics/moments.ts";
import { supportsChange } from "./changes.ts";
import type { Claim } from "./claims.ts";
import { looserNames, readingsOf } from "./readings.ts";
import { shows, showsValue } from "./rounding.ts";
import type { Selection } from "./selection.ts";
import { COUNT } from "./values.ts";
import type { Vocabulary } from "./vocabulary.ts";

export const AVERAGE = /\b(?:mean|averag\w+|overall|pooled)\b/;
const SPREAD =
  /±|\+\/-|σ|\b(?:sd|std|sem?|stdev|deviation|error|spread|range|spans?|var(?:y|ies|iance)|ci|interval)\b/;
const CHANGE =
  /δ|\b(?:by|gap|diff\w*|delta|change|gain\w*|drop|lift|increase|decrease|reduction|improvement|margin|lead|ratio|factor|relative|higher|lower|better|worse|more|less|fewer|above|below|ahead|behind|faster|slower|apart)\b/;
const STORED_GAP = /delta|diff|gap|gain|drop|change|ratio|speed|improv|lift|effect|vs/i;

function mayBeChange({ amount, clause }: Claim): boolean {
  return amount.signed || amount.unit === "points" || amount.unit === "times" || CHANGE.test(clause);
}

/** Whether some way to read the words around the number gives it. */
export function isSupported(claim: Claim, all: Selection, known: Vocabulary): boolean {
  const { amount, clause, unnamed } = claim;
  const exact = claim.exact.length > 1 ? all.narrow(claim.exact).values : [];
  all.meter.spent += exact.length;
  if (exact.some(({ value, kind }) => kind !== "total" && shows(claim, value))) return true;
  const readings = readingsOf(claim.names, all);
  // A gap between two named cells is not either cell's own value, unless the results store gaps.
  const isGap =
    readings.length > 1 &&
    (amount.unit === "times" ||
      /\b(?:by|(?:gap|difference) of)$/.test(claim.before) ||
      /\b(?:gap|difference)\b/.test(claim.after));
  const stores = ({ values }: Selection): boolean =>
    values.slice(0, 50).some(({ labels }) => labels.some(({ text }) => STORED_GAP.test(text)));
  if (isGap && !readings.some(stores)) return supportsChange(claim, readings, all);
  if (readings.some((reading) => holds(claim, reading))) return true;

  for (const names of looserNames(claim, known)) {
    if (readingsOf(names, all).some((reading) => holds(claim, reading))) return true;
  }
  if (unnamed) {
    const metrics = claim.names
      .flat()
      .filter((word) => known.isMetric(word))
      .slice(0, 4);
    for (const wide of new Set(
      [metrics, ...metrics.map((word) => [word])].map((words) => all.narrow(words)),
    )) {
      if (holds(claim, wide) || wide.poolsBy(() => true).some(({ mean }) => shows(claim, mean))) return true;
    }
  }
  if (AVERAGE.test(clause) && readingsOf(claim.names.slice(0, 2), all).some((near) => holds(claim, near)))
    return true;

  if (!mayBeChange(claim)) return false;
  const sized = ({ values }: Selection): boolean =>
    values.length < 9 && values.some(({ value }) => shows(claim, value, true));
  return (!amount.signed && readings.some(sized)) || supportsChange(claim, readings, all);
}

export function holds(claim: Claim, reading: Selection): boolean {
  const { clause, isSpread, amount } = claim;
  // Among many values one is always near, so a stated mean must be a mean.
  const onlyMeans = AVERAGE.test(clause) && reading.values.length > 24;
  reading.meter.spent += reading.values.length;
  const stored = reading.values.some(({ value, kind, series, isFraction }) => {
    if (amount.unit !== "" && series.endsWith(COUNT)) return false;
    if (kind === "spread" ? !SPREAD.test(clause) : onlyMeans && kind === "plain") return false;
    return (kind !== "total" || amount.unit === "") && showsValue(claim, value, isFraction);
  });
  if (stored) return true;
  return reading.pools().some(({ values, mean, series, isFraction }) => {
    if (amount.unit !== "" && series.endsWith(COUNT)) return false;
    if (!isSpread && showsValue(claim, mean, isFraction)) return true;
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
  const sd = momentsOf(values).sd ?? 0;
  const error = sd / Math.sqrt(n);
  return [
    ...(spread ? [sd, sd * Math.sqrt((n - 1) / n), error, at(-1) - at(0), at(0), at(-1)] : []),
    ...(interval ? [1.96 * error, mean - 1.96 * error, mean + 1.96 * error] : []),
    ...(median ? [(at((n - 1) >> 1) + at(n >> 1)) / 2] : []),
    ...(sum ? [mean * n] : []),
  ];
}
