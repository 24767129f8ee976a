import { expect, test } from "vitest";
import { compare } from "../../src/protocol/statistics/compare.ts";
import { compareRows } from "../../src/protocol/statistics/compare-rows.ts";
import { rounded } from "../../src/protocol/statistics/rounding.ts";
import { readRows } from "../../src/protocol/statistics/rows.ts";
import { noiseRates } from "./noise.ts";
import SCIPY from "./scipy-figures.json";

const baseline = { arm: "base" };

function compared(arms, question = {}) {
  const cells = Object.entries(arms).flatMap(([arm, values]) =>
    values.map((value, seed) => ({ parameters: { arm, seed: String(seed) }, value })),
  );
  const { value } = compare(cells, { metric: "m", ...question });
  return { ...value, of: Object.fromEntries(value.arms.map((arm) => [arm.parameters.arm, arm])) };
}

test.each(["welch", "paired"])(
  "the %s test gives scipy's p and interval, and Holm's correction of them",
  (kind) => {
    const { of } = compared({ base: SCIPY.base, ...SCIPY.arms }, { baseline, paired: kind === "paired" });
    const rising = Object.entries(SCIPY.figures).sort(([, a], [, b]) => a[kind][0] - b[kind][0]);
    for (const [rank, [name, figures]] of rising.entries()) {
      const ours = [of[name].p, ...of[name].interval];
      for (const [at, figure] of figures[kind].entries()) expect(ours[at] / figure).toBeCloseTo(1, 9);
      expect(of[name].pAdjusted / (figures[kind][0] * (3 - rank))).toBeCloseTo(1, 9);
    }
  },
);

const BASE = [0.7, 0.71, 0.72];

test.each([
  [[0.8, 0.81, 0.82], {}, "better"],
  [[0.8, 0.81, 0.82], { goal: "min" }, "worse"],
  [[0.705, 0.72, 0.735], {}, "unclear"],
  [[0.701, 0.711, 0.719], { margin: 0.05 }, "same"],
  [[0.9, 0.91, "NaN"], {}, "incomplete"],
  [[0.9], {}, "unclear"],
])("against .70, .71 and .72, %j with %j is %s", (values, question, verdict) => {
  const { of, best } = compared({ base: BASE, new: values }, { baseline, ...question });
  expect([of.new.verdict, of.base.verdict, best]).toEqual([
    verdict,
    "baseline",
    verdict === "better" ? { arm: "new" } : null,
  ]);
});

test("an unclear arm says about how many seeds would settle it", () => {
  expect(compared({ base: BASE, new: [0.71, 0.72, 0.73] }, { baseline }).of.new.seedsNeeded).toBe(17);
});

test("without a baseline, an arm is the best only if it beats the runner-up", () => {
  const clear = { a: BASE, b: [0.8, 0.81, 0.82] };
  expect([compared(clear).best, compared({ ...clear, c: [0.79, 0.8, 0.82] }).best]).toEqual([
    { arm: "b" },
    null,
  ]);
});

test.each([{}, { paired: true }, { hasBaseline: false }])(
  "pure noise seldom has a better arm, with %j",
  (design) => {
    expect(noiseRates({ arms: 6, seeds: 4, sweeps: 400, ...design }).any).toBeLessThanOrEqual(0.05);
  },
);

test.each([
  "method,seed,acc\nsgd,1,0.70\nsgd,2,0.71\nadam,1,0.80\nadam,2,0.81\n",
  "My sweep\n\nMethod;Seed;ACC\nsgd;1;0,70\nsgd;2;0,71\n;;\nadam;1;0,80\nadam;2;0,81\n",
  JSON.stringify(
    ["sgd", "sgd", "adam", "adam"].map((method, at) => ({
      method,
      seed: at % 2,
      acc: [0.7, 0.71, 0.8, 0.81][at],
    })),
  ),
])("a file of rows is compared: %j", (text) => {
  const { arms } = compareRows(readRows("-", text).value.rows, {
    metric: "acc",
    baseline: { method: "sgd" },
  }).value;
  expect(arms).toMatchObject([
    { n: 2, difference: expect.closeTo(0.1), verdict: "better" },
    { verdict: "baseline" },
  ]);
});

test.each([
  [0.0615846, 0.00047, "0.06158"],
  [1234.5, 350, "1230"],
  [-0.0001, 0.3, "0.00"],
  [2e-170, 1e-170, "2.0e-170"],
  [0.91341234, null, "0.913412"],
])("%d with an uncertainty of %d is shown as %s", (value, uncertainty, shown) => {
  expect(rounded(value, uncertainty)).toBe(shown);
});
