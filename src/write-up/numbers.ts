import { code } from "../messages/text/escape.ts";
import { type Claim, claimsIn } from "./claims.ts";
import { readPassages } from "./passages.ts";
import { readingsOf } from "./readings.ts";
import type { PlacedLine } from "./sections.ts";
import { Selection } from "./selection.ts";
import { isSupported } from "./trace.ts";
import type { ResultFinding } from "./types.ts";
import { flatten, type Value } from "./values.ts";
import { Vocabulary } from "./vocabulary.ts";

const BUDGET = 6_000_000;
const COST_OF_CLAIM = 1_000;
const PASSES_OVER_RESULTS = 20;

export function checkNumbers(lines: readonly PlacedLine[], results: unknown): ResultFinding[] {
  const all = new Selection(flatten(results), { spent: 0 });
  const known = new Vocabulary(all);

  const budget =
    BUDGET +
    PASSES_OVER_RESULTS *
      all.values.reduce(
        (sum, { labels }) => sum + labels.reduce((size, { words }) => size + words.length, 0),
        0,
      );
  const findings: ResultFinding[] = [];
  for (const passage of readPassages(lines)) {
    for (const claim of claimsIn(passage, known)) {
      const { line } = claim.token;
      all.meter.spent += COST_OF_CLAIM;
      if (all.meter.spent > budget) {
        const message =
          "There are too many numbers to trace from here on. Move long tables to a linked file.";
        return [...findings, { code: "too-many-numbers", line, message }];
      }
      if (isSupported(claim, all, known)) continue;
      findings.push({ code: "number-unsupported", line, message: explain(claim, all) });
    }
  }
  return findings;
}

function explain({ token, amount, names }: Claim, all: Selection): string {
  const [reading = all] = readingsOf(names, all);
  all.meter.spent += reading.values.length * 4;
  const distance = ({ value }: Value): number =>
    Math.min(Math.abs(value - amount.value), amount.unit ? Math.abs(value * 100 - amount.value) : Infinity);
  let nearest: Value[] = [];
  for (const value of reading.values) {
    const worst = nearest[2];
    if (worst && distance(value) >= distance(worst)) continue;
    nearest = [...nearest, value].sort((a, b) => distance(a) - distance(b)).slice(0, 3);
  }
  const listed = nearest.map(({ value, labels, series }) => {
    const name = labels.map(({ text }) => text).join(" / ") + (series.endsWith(" share") ? " / total" : "");
    return `${Number(value.toPrecision(6))} (${code(name || "value", 160)})`;
  });
  const found = listed.length > 0 ? `Nearest: ${listed.join(", ")}.` : "The results hold no numbers.";
  const fix = "Correct it, name its cell and metric, or waive this finding.";
  return `${code(token.text)} is not in the results for what is named around it. ${found} ${fix}`;
}
