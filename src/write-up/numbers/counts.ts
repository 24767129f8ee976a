import { code } from "../../messages/text/escape.ts";
import type { Claim } from "./claims.ts";
import { Naming } from "./naming.ts";
import { readingsOf } from "./readings.ts";
import { COUNT, type Value } from "./values.ts";
import {
  confirmed,
  contradicted,
  describe,
  type Known,
  leafOf,
  NEGATION,
  siblingsOf,
  type Traced,
  unconfirmed,
} from "./verdict.ts";

// "N=200", "p < 0.05" and "31 of 45". `previous` is the value behind the sentence's last confirmed number.

const SIZE = /^(?:n|(?:n|num)_(?:valid\w*|samples|examples|trials|items|test|eval\w*))$/i;
const ANY_COUNT = /^(?:n|of|total|seeds|trials|count|(?:n|num)_\w+|\w+count)$/i;
const P_VALUE = /(?:^|[_. -])p(?:[_-]?val(?:ue)?|_?adj\w*)?$/i;
/** A larger N than this is more likely examples than seeds. */
const MOST_SEEDS = 30;

export function traceSize(claim: Claim, known: Known, previous: Value | undefined): Traced {
  const stated = claim.amount.value;
  const isOfSeeds = ({ labels }: Value): boolean =>
    labels.some(({ text }) => /^(?:groups|comparison)$/.test(text));
  const sizes = known.all.values.filter(
    (value) => SIZE.test(leafOf(value)) && (stated <= MOST_SEEDS || !isOfSeeds(value)),
  );
  known.all.meter.spent += known.all.values.length / 8;
  const beside = previous ? siblingsOf(previous, sizes) : [];
  const own = beside.length > 0 ? beside : named(claim, known, sizes);
  const match = own.find(({ value }) => value === stated);
  if (match) return own.every(({ value }) => value === stated) ? confirmed(match) : unconfirmed(match);
  const elsewhere = known.all.values.find((value) => value.value === stated && ANY_COUNT.test(leafOf(value)));
  const [first] = own;
  // The sum over several cells is their N too.
  const isSum = own.reduce((sum, { value }) => sum + value, 0) === stated;
  const isPlanned = /\b(?:plan\w*|target|need\w*|next)\b/.test(claim.clause);
  if (!first || isSum || isPlanned || (elsewhere && (beside.length === 0 || isOfSeeds(first))))
    return unconfirmed(elsewhere);
  return contradicted(
    "claim-count",
    `The text says N=${stated}, and the results have ${describe(first)}.`,
    first,
  );
}

export function traceBound(claim: Claim, known: Known, previous: Value | undefined): Traced {
  const { amount, before, sentence } = claim;
  const all = known.all.values.filter((value) => P_VALUE.test(leafOf(value)));
  known.all.meter.spent += known.all.values.length / 8;
  const beside = previous ? siblingsOf(previous, all) : [];
  const prefix = previous ? leafOf(previous).replace(/[^_.]*$/, "") : "";
  const ofSameTest = beside.filter((value) => leafOf(value).startsWith(prefix));
  const own = ofSameTest.length > 0 ? ofSameTest : named(claim, known, all);
  const holds = ({ value }: Value): boolean =>
    /[<≤]/.test(before) ? value <= amount.value : value >= amount.value;
  const [first] = own;
  const isThreshold = /\b(?:at|of|for|as|reach\w*|requir\w+) p\b/.test(before);
  if (!first || (beside.length === 0 && (NEGATION.test(sentence) || isThreshold))) return unconfirmed();
  if (own.every(holds)) return confirmed(first);
  const naming = new Naming(claim, known.all);
  const isTied = beside.length > 0 || first.labels.slice(0, -1).some((label) => naming.isClear(label));
  const possible = (isTied ? own : all).find(holds);
  if (possible) return unconfirmed(possible);
  return contradicted(
    "claim-p-value",
    `The text says ${code(`${before.slice(before.lastIndexOf("p"))} ${claim.token.text}`)}, and the results have ${describe(first)}.`,
    first,
  );
}

/** Those that the text does not rule out. Where it names none of them, only if they are all of one kind. */
function named(claim: Claim, { all }: Known, values: readonly Value[]): Value[] {
  const naming = new Naming(claim, all);
  const left = values.slice(0, 2_000).filter((value) => !naming.rulesOut(value));
  const score = ({ labels }: Value): number =>
    labels.slice(0, -1).filter((label) => naming.isClear(label)).length;
  const best = left.reduce((most, value) => Math.max(most, score(value)), 0);
  if (best > 0) return left.filter((value) => score(value) === best);
  return new Set(left.map(({ series }) => series)).size === 1 ? left : [];
}

export function traceFraction(claim: Claim, outOf: number, { all, words }: Known): Traced {
  const {
    amount: { value: part },
    clause,
    sentence,
    token,
  } = claim;
  const wrong = (value?: Value): Traced =>
    contradicted(
      "number-unsupported",
      `${code(token.text)} is not in the results for what is named around it.${value ? ` They have ${describe(value)}.` : ""} Correct it, or waive this finding.`,
      value,
    );
  if (part > outOf) return unconfirmed();
  const judged = /\b(?:met|meets?|criterion)\b/.test(sentence) && words.isMetric("met");
  // Which cells a tally counts is said in words that cannot be checked.
  if (!judged && /\b(?:cell|seed|run|arm|condition|group|setting|config\w*)s\b/.test(clause))
    return unconfirmed();
  const readings = readingsOf(judged ? [["met"], ...claim.names] : claim.names, all);
  const naming = new Naming(claim, all);
  const totalOf = (value: Value): number | undefined =>
    siblingsOf(
      value,
      all.values.filter(({ kind }) => kind === "total"),
    )[0]?.value;
  const gives = ({ value, series, kind }: Value): boolean =>
    kind !== "total" &&
    (series.endsWith(COUNT) ? value === part : value <= 1 && Math.abs(value * outOf - part) < 0.5) &&
    !series.endsWith(" share");
  all.meter.spent += all.values.length;
  const candidates = all.values.filter(
    (value) => value.kind !== "setting" && (!judged || leafOf(value) === "met"),
  );
  const holders = candidates
    .filter(
      (value) =>
        (gives(value) || (value.value === part && value.kind === "plain")) && !naming.rulesOut(value),
    )
    .slice(0, 50);
  const whole = holders.find((value) => totalOf(value) === outOf);
  if (whole)
    return readings[0]?.values.includes(whole) && readings[0].words.length > 0
      ? confirmed(whole)
      : unconfirmed(whole);
  const isSum = readings.some((reading) =>
    reading
      .pools()
      .some(({ values, mean }) => values.length > 1 && Math.abs(mean * values.length - part) < 1e-6),
  );
  const untotalled = holders.find((value) => totalOf(value) === undefined);
  if (isSum || untotalled) return unconfirmed(untotalled);
  const counted = readings
    .flatMap(({ values, words }) => (words.length > 0 ? values.slice(0, 50) : []))
    .find((value) => value.kind === "plain" && totalOf(value) !== undefined);
  const isTraceable = counted !== undefined || holders.length > 0 || outOf >= 50 || words.isTotal(outOf);
  return isTraceable ? wrong(holders[0] ?? counted) : unconfirmed();
}
