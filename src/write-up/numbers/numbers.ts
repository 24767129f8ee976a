import type { Comparison } from "../../protocol/statistics/comparison.ts";
import type { PlacedLine } from "../sections.ts";
import type { CheckedNumber, ResultFinding } from "../types.ts";
import { type Claim, claimsIn, UNTRACED } from "./claims.ts";
import { traceBound, traceFraction, traceSize } from "./counts.ts";
import { traceMeasurement } from "./measurements.ts";
import { readPassages } from "./passages.ts";
import { Selection } from "./selection.ts";
import { checkStatements } from "./statements.ts";
import { flatten, type Value } from "./values.ts";
import { type Known, type Traced, unconfirmed } from "./verdict.ts";
import { Vocabulary } from "./vocabulary.ts";

const BUDGET = 6_000_000;
const COST_OF_CLAIM = 1_000;
const PASSES_OVER_RESULTS = 20;

export interface Tracing {
  readonly values: unknown;
  readonly comparison: Comparison | undefined;
  /** Lines that epm itself writes from these results. */
  readonly ownLines: ReadonlySet<number>;
}

export function checkNumbers(
  lines: readonly PlacedLine[],
  { values, comparison, ownLines }: Tracing,
): { findings: ResultFinding[]; numbers: CheckedNumber[] } {
  const all = new Selection(flatten(values), { spent: 0 });
  const known = { all, words: new Vocabulary(all) };
  const size = all.values.reduce(
    (sum, { labels }) => sum + labels.reduce((own, { words }) => own + words.length, 0),
    0,
  );
  const budget = BUDGET + PASSES_OVER_RESULTS * size;
  const findings: ResultFinding[] = [];
  const numbers: CheckedNumber[] = [];
  for (const passage of readPassages(lines)) {
    const isOwn = passage.tokens.every(({ line }) => ownLines.has(line));
    let previous: Value | undefined;
    for (const claim of claimsIn(passage, known.words)) {
      const { line, text } = claim.token;
      all.meter.spent += COST_OF_CLAIM;
      if (!isOwn && all.meter.spent > budget) {
        const message =
          "There are too many numbers to trace from here on. Move long tables to a linked file.";
        return { findings: [...findings, { code: "too-many-numbers", line, message }], numbers };
      }
      const { status, source, value, finding } = isOwn ? OWN : trace(claim, known, previous);
      if (claim.role === null) previous = value;
      numbers.push({ line, text, status, source });
      if (finding) findings.push({ ...finding, line });
    }
    const isTraced = !isOwn && !UNTRACED.has(passage.section ?? "") && all.meter.spent <= budget;
    const wrong = isTraced ? checkStatements(passage, known, comparison) : [];
    findings.push(...wrong);
    // A difference of the right size in the wrong direction is a wrong number.
    for (const [at, number] of wrong.some(({ code }) => code === "claim-direction") ? numbers.entries() : [])
      if (
        number.status === "confirmed" &&
        passage.tokens.some(({ line, text }) => line === number.line && text === number.text)
      )
        numbers[at] = {
          ...number,
          status: number.source?.startsWith("the difference") ? "contradicted" : "unconfirmed",
        };
  }
  return { findings, numbers };
}

const OWN: Traced = { status: "confirmed", source: "epm's own summary" };

function trace(claim: Claim, known: Known, previous: Value | undefined): Traced {
  const { role, amount, isCited } = claim;
  if (isCited) return unconfirmed();
  if (role === "n") return traceSize(claim, known, previous);
  if (role === "p") return traceBound(claim, known, previous);
  if (amount.outOf !== null && amount.whole) return traceFraction(claim, amount.outOf, known);
  const traced = traceMeasurement(claim, known);
  if (traced.status !== "contradicted" || !claim.impliedUnit) return traced;
  const withUnit = traceMeasurement({ ...claim, amount: { ...amount, unit: claim.impliedUnit } }, known);
  return withUnit.status === "contradicted" ? traced : withUnit;
}
