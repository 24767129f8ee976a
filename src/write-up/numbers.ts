import { code } from "../messages/escape.ts";
import { type Claim, claimsIn } from "./claims.ts";
import { readPassages } from "./passages.ts";
import type { PlacedLine } from "./sections.ts";
import { Selection } from "./selection.ts";
import { isSupported, readingsOf } from "./trace.ts";
import type { ResultFinding } from "./types.ts";
import { flatten, type Value } from "./values.ts";
import { Vocabulary } from "./vocabulary.ts";

const BUDGET = 20_000_000;
const BUDGET_PER_VALUE = 2_000;

export function checkNumbers(lines: readonly PlacedLine[], results: unknown): ResultFinding[] {
  const all = new Selection(flatten(results), { spent: 0 });
  const known = new Vocabulary(all);
  const findings: ResultFinding[] = [];
  for (const passage of readPassages(lines)) {
    for (const claim of claimsIn(passage, known)) {
      const { line } = claim.token;
      if (all.meter.spent > BUDGET + BUDGET_PER_VALUE * all.values.length) {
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
