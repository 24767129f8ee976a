import { code } from "../../messages/text/escape.ts";
import { LOWER_IS_BETTER } from "../../protocol/results/columns.ts";
import { armName, type Comparison } from "../../protocol/statistics/comparison.ts";
import { momentsOf } from "../../protocol/statistics/moments.ts";
import type { ResultFinding } from "../types.ts";
import { DESCRIBING, EARLIER_WORK } from "./claims.ts";
import { wordsOf } from "./names.ts";
import type { Passage } from "./passages.ts";
import type { Selection } from "./selection.ts";
import { said } from "./settings.ts";
import type { Token } from "./tokens.ts";
import { COUNT, type Value } from "./values.ts";
import { type Known, NEGATION, siblingsOf } from "./verdict.ts";

// Claims that are made in words: which way a difference goes, and whether it is more than noise.

const CUES = {
  up: /^(?:higher|greater|larger|above|exceed(?:s|ed)?|raise[sd]?|increase[sd]?|lift(?:s|ed)?|boost(?:s|ed)?)$/,
  down: /^(?:lower(?:s|ed)?|smaller|below|reduce[sd]?|decrease[sd]?|cuts?|drop(?:s|ped)?)$/,
  better:
    /^(?:better|beats?|outperform(?:s|ed)?|surpass(?:es|ed)?|improve[sd]?|improvement|gain(?:s|ed)?|ahead|edge[sd])$/,
  worse: /^(?:worse|trail(?:s|ed)?|behind|underperform(?:s|ed)?|lag(?:s|ged)?|los(?:es|t))$/,
} as const;
/** The arm that is compared with comes next. */
const PIVOT =
  /^(?:than|over|relative|compared|versus|vs|against|above|below|behind|ahead|edge[sd]|beats?|exceed(?:s|ed)?|(?:out|under)perform(?:s|ed)?|surpass(?:es|ed)?|trail(?:s|ed)?|lag(?:s|ged)?)$/;
const HIGHER_IS_BETTER =
  /acc|top.?\d|f1|auc|bleu|rouge|recall|precision|reward|score|match|pass|success|win/i;
const CLAUSE_END = /^(?:;|while|whereas|but|although|though|yet|which)$/i;

type Cue = keyof typeof CUES;

export function checkStatements(
  passage: Passage,
  known: Known,
  comparison: Comparison | undefined,
): ResultFinding[] {
  if (passage.table || DESCRIBING.has(passage.section ?? "")) return [];
  const clauses: Token[][] = [[]];
  for (const token of passage.tokens.slice(0, 120)) {
    if (token.kind !== "code" && CLAUSE_END.test(token.text)) clauses.push([]);
    else clauses.at(-1)?.push(token);
  }
  return clauses.flatMap((tokens) => {
    const text = said(tokens);
    if (NEGATION.test(text) || EARLIER_WORK.test(text) || tokens.some(({ kind }) => kind === "issue"))
      return [];
    const found =
      direction(tokens, known, comparison) ?? (comparison && certainty(tokens, known, comparison));
    return found ? { ...found, line: tokens[0]?.line ?? 1 } : [];
  });
}

type Finding = Omit<ResultFinding, "line">;

function direction(
  tokens: readonly Token[],
  { all, words }: Known,
  comparison: Comparison | undefined,
): Finding | null {
  const lower = tokens.map(({ kind, text }) => (kind === "word" ? text.toLowerCase() : ""));
  const cues = [
    ...new Set(lower.flatMap((word) => (Object.keys(CUES) as Cue[]).filter((cue) => CUES[cue].test(word)))),
  ];
  const pivots = lower.flatMap((word, at) => (PIVOT.test(word) ? at : []));
  const [pivot] = pivots;
  // "Lower rates beat higher ones" and "beaten by" need more grammar than this has.
  if (
    cues.length !== 1 ||
    pivot === undefined ||
    pivots.length > 1 ||
    /\b(?:seeds? \d|one seed|some|sometimes|only|except|early|until|first)\b/.test(said(tokens))
  )
    return null;
  const names = tokens.map((_, at) => words.namesAt(tokens, at));
  const [before, after] = [names.slice(0, pivot).flat(), names.slice(pivot).flat()];
  if (before.length === 0) return null;
  const [subject, other] = [all.narrow([...before, ...after]), all.narrow([...after, ...before])];
  if (before.some((a) => before.some((b) => words.areRivals(a, b) && !words.isMetric(a)))) return null;
  const sides = sidesOf(subject, other, comparison);
  if (!sides) return null;
  const { series, ours, theirs } = sides;
  const isHigherBetter =
    comparison && isSeriesOf(series, comparison)
      ? comparison.goal === "max"
      : LOWER_IS_BETTER.test(series)
        ? false
        : HIGHER_IS_BETTER.test(series) || null;
  const cue = cues[0] as Cue;
  if (isHigherBetter === null && (cue === "better" || cue === "worse")) return null;
  const sign = { up: 1, down: -1, better: isHigherBetter ? 1 : -1, worse: isHigherBetter ? -1 : 1 }[cue];
  const own = new Set(ours);
  if (theirs.length === 0 || theirs.some((value) => own.has(value))) return null;
  const [a, b] = [ours, theirs].map((values) => values.map(({ value }) => sign * value)) as [
    number[],
    number[],
  ];
  const mean = (values: readonly number[]): number => momentsOf(values).mean;
  const most = (values: readonly number[]): number => values.reduce((top, value) => Math.max(top, value));
  // Over several settings, the author may mean each side at its best.
  const isPooled =
    new Set(
      ours.map(({ labels }) =>
        labels
          .filter(({ field, text }) => !/seed/i.test(field + text))
          .map(({ id }) => id)
          .join(),
      ),
    ).size > 1;
  if (mean(a) >= mean(b) || (isPooled && most(a) > most(b))) return null;
  const [first, second] = [a, b].map((values) => Number((sign * mean(values)).toPrecision(6)));
  return {
    code: "claim-direction",
    message: `The results go the other way: ${code(series.trim())} is ${first} for what is named before ${code(tokens[pivot]?.text ?? "")}, and ${second} for what is named after it.`,
  };
}

/** The values to compare: of one metric, or else two that lie side by side under the metric's name. */
function sidesOf(
  subject: Selection,
  other: Selection,
  comparison: Comparison | undefined,
): { series: string; ours: Value[]; theirs: Value[] } | null {
  const series = seriesOf(subject, comparison);
  if (series === null) return null;
  const of = ({ values }: Selection, wanted: string | null): Value[] =>
    values.filter((value) => value.series === wanted && value.kind === "plain");
  const [ours, theirs] = [of(subject, series), of(other, series)];
  const [only, more] = ours;
  if (theirs.length > 0 || !only || more) return { series, ours, theirs };
  return {
    series: only.labels.at(-2)?.text ?? "",
    ours,
    theirs: siblingsOf(only, of(other, seriesOf(other, undefined))),
  };
}

function isSeriesOf(series: string, { metric }: Comparison): boolean {
  return series.trim() === metric.split(/[./]/).at(-1);
}

/** The one metric that the words leave, or else the one that was compared. */
function seriesOf({ values }: Selection, comparison: Comparison | undefined): string | null {
  const all = [
    ...new Set(
      values
        .filter(({ kind, series }) => kind === "plain" && !series.endsWith(COUNT))
        .map(({ series }) => series),
    ),
  ];
  return all.length === 1
    ? (all[0] ?? null)
    : ((comparison && all.find((series) => isSeriesOf(series, comparison))) ?? null);
}

function certainty(tokens: readonly Token[], { words }: Known, comparison: Comparison): Finding | null {
  const text = said(tokens);
  const isSignificant = /(?<!non |non-|practically |marginally )\bsignificant(?:ly)?\b/.test(text);
  const isBest =
    /(?<!at )\b(?:best(?! (?:mean|checkpoint|epoch|step|value|seed|guess|effort)\b)|winner)\b/.test(text);
  if ((!isSignificant && !isBest) || comparison.arms.length === 0) return null;
  const named = tokens.flatMap((_, at) => words.namesAt(tokens, at));
  const compared = [
    ...wordsOf(comparison.metric),
    ...words.namesAt([{ kind: "code", text: comparison.metric, line: 0 }], 0),
  ];
  const metrics = named.filter(
    (word) => words.isMetric(word) && !/^~?(?:p|difference|interval|low|high|baseline)$/.test(word),
  );
  if (metrics.length > 0 && !metrics.some((word) => compared.includes(word))) return null;
  const spoken = new Set([...tokens.flatMap(({ text: word }) => wordsOf(word)), ...named]);
  const matches = (name: string, value: string): boolean => {
    const own = /^[-+.\d]/.test(value)
      ? wordsOf(`${name}=${value}`).filter((word) => /.#/.test(word))
      : wordsOf(value);
    return own.length > 0 && own.every((word) => spoken.has(word));
  };
  const score = ({ parameters }: Comparison["arms"][number]): number =>
    Object.entries(parameters).filter((pair) => matches(...pair)).length;
  const rivals = comparison.arms.filter(({ verdict }) => verdict !== "baseline");
  const top = rivals.reduce((most, arm) => Math.max(most, score(arm)), 0);
  const arms = rivals.filter((arm) => score(arm) === top);
  const [first] = arms;
  if (
    !first ||
    arms.some(({ verdict }) => verdict === "better" || (verdict === "worse" && (isSignificant || top === 0)))
  )
    return null;
  if (isBest && !isSignificant && top === 0 && comparison.arms.every((arm) => score(arm) === 0)) return null;
  return {
    code: isSignificant ? "claim-significant" : "claim-best",
    message: `The run's comparison says ${code(first.verdict)} for ${code(armName(first.parameters))}, so the text cannot call it ${isSignificant ? "significant" : "the best"}. Give its mean, and say that the difference may be noise.`,
  };
}
