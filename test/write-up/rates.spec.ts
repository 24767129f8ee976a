import { expect, test } from "vitest";
import { check, draft } from "./draft.ts";
import * as FRESH from "./free-prose.ts";
import { HELD_OUT, TUNED } from "./phrasings.ts";
import { generatedSweep, measure } from "./planting.ts";
import * as TUNED_PROSE from "./tuned-prose.ts";
import * as TUNED_ON_A_RUN from "./tuned-prose-on-a-run.ts";

test("planted errors are caught and honest sentences pass", () => {
  const rates = measure({ ...generatedSweep(), phrasings: TUNED, trials: 1300, seed: 1 });
  console.log(`generated, tuned phrasings: ${rates.summary}`);
  expect(rates.falseAlarms).toBeLessThan(0.05);
  expect(Math.min(rates.swaps, rates.shifts)).toBeGreaterThanOrEqual(0.9);
});

test("phrasings that the rules were not tuned on are measured apart", () => {
  const rates = measure({ ...generatedSweep(), phrasings: HELD_OUT, trials: 1200, seed: 2 });
  console.log(`generated, held-out phrasings: ${rates.summary}`);
  expect(rates.falseAlarms).toBeLessThan(0.05);
  expect(Math.min(rates.swaps, rates.shifts)).toBeGreaterThanOrEqual(0.9);
});

test.each([
  ["tuned", TUNED_PROSE, 1, 27],
  ["tuned on a run", TUNED_ON_A_RUN, 0, 28],
  ["fresh", FRESH, 1, 29],
])("%s prose", (name, { PAIRS, RESULTS }, falseAlarms, caught) => {
  const checked = (text) => check(draft(text), RESULTS);
  const truths = PAIRS.map(([text]) => checked(text));
  const errors = PAIRS.map(([text, [from, to]]) => checked(text.replace(from, to)));
  const failing = (checks) => checks.filter(({ verdict }) => verdict === "FAIL").length;
  const isConfirmed = ({ verdict, numbers }) =>
    verdict === "PASS" && numbers.length > 0 && numbers.every(({ status }) => status === "confirmed");
  const numbers = truths.flatMap((one) => one.numbers);
  const share = `${numbers.filter(({ status }) => status === "confirmed").length}/${numbers.length}`;
  const confirmed = errors.filter(isConfirmed).length;
  console.log(
    `${name} prose, of ${PAIRS.length}: ${failing(truths)} true flagged, ${failing(errors)} wrong caught, ${confirmed} wrong confirmed; true numbers confirmed ${share}`,
  );
  expect(failing(truths)).toBeLessThanOrEqual(falseAlarms);
  expect(failing(errors)).toBeGreaterThanOrEqual(caught);
  expect(confirmed).toBe(0);
});
