import { expect, test } from "vitest";
import { HELD_OUT, TUNED } from "./phrasings.ts";
import { generatedSweep, measure } from "./planting.ts";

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
