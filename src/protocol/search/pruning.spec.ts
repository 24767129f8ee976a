import fc from "fast-check";
import { expect, test } from "vitest";
import { readCurves } from "../../../test/bench/search/read-curves.ts";
import { ordersOf, outcomeOf, replay } from "../../../test/bench/search/replay.ts";
import { Pruner } from "./pruning.ts";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
/** `loss` is of the share of the run that is done. */
const curveOf = (loss, reports = 100) =>
  times(reports, (index) => ({ step: index + 1, value: loss((index + 1) / reports, index) }));
const good = (share) => 1 + 0.02 / share;
const bad = (share) => 3 + 0.02 / share;
const zigzag = (size, index) => (index % 2 ? size : -size);

function prunerAfter(rival, options = {}) {
  const pruner = new Pruner({ goal: "min", keep: 3, cells: 64, ...options });
  for (const name of "abc") pruner.remember(name, rival, "finished");
  return pruner;
}

function stopOf(pruner, curve, total = curve.at(-1).step, name = "cell") {
  for (const report of curve) {
    const verdict = pruner.report(name, report, total);
    if (verdict) return `${verdict} at ${report.step}`;
  }
  return "runs on";
}

test.for([
  ["far behind", good, bad, "hopeless at 3"],
  ["ahead", bad, good, "runs on"],
  ["tied", good, good, "runs on"],
  ["flat, like its rivals", () => 1, () => 1, "runs on"],
  ["slow, but catching up fast", good, (share) => 0.5 + 3 * Math.exp(-20 * share), "runs on"],
  ["at chance until its rivals leave it", (share) => (share > 0.2 ? 0.5 : 0.9), () => 0.9, "hopeless at 22"],
  ["ahead but for one spike", good, (share, index) => (index === 7 ? 50 : good(share) - 0.1), "runs on"],
  [
    "behind by less than the noise",
    (_, at) => 1 + zigzag(0.2, at),
    (_, at) => 1.1 + zigzag(0.2, at),
    "runs on",
  ],
  ["swinging wildly, far behind", good, (_, index) => 500 + zigzag(400, index), "hopeless at 5"],
  ["blowing up", good, (_, index) => 10 ** (index + 1), "hopeless at 3"],
  ["behind only late in its run", good, (share) => (share > 0.55 ? 9 : good(share)), "runs on"],
  ["NaN late", good, (share) => (share > 0.9 ? Number.NaN : 0), "not-finite at 91"],
  ["infinitely good", good, () => -Infinity, "not-finite at 1"],
])("a cell that is %s", ([, rival, own, expected]) => {
  expect(stopOf(prunerAfter(curveOf(rival)), curveOf(own))).toBe(expected);
});

test.for([
  ["`after` spares it until then", { after: 20 }, "hopeless at 22"],
  ["`after` may be past the middle", { after: 60 }, "hopeless at 64"],
  ["too few are left to keep", { keep: 4 }, "runs on"],
  ["the goal is the other way", { goal: "max" }, "runs on"],
])("a cell with a high loss, when %s", ([, options, expected]) => {
  expect(stopOf(prunerAfter(curveOf(good), options), curveOf(bad))).toBe(expected);
});

test("a NaN is reason to stop whatever `after` is, but not at step 0 nor once it has passed", () => {
  const pruner = new Pruner({ goal: "min", keep: 3, cells: 1, after: 50 });
  const verdicts = [Number.NaN, Number.NaN, 1].map((value, step) => pruner.report("cell", { step, value }));
  expect(verdicts).toEqual([null, "not-finite", null]);
});

test.for([
  ["failed", (pruner) => pruner.end("c", "failed")],
  ["were pruned", (pruner) => pruner.remember("c", curveOf(good), "pruned")],
  ["ended on a NaN", (pruner) => pruner.remember("c", [{ step: 9, value: Number.NaN }], "finished")],
])("cells that %s are not among those kept", ([, spoil]) => {
  const pruner = prunerAfter(curveOf(good));
  spoil(pruner);
  expect(stopOf(pruner, curveOf(bad))).toBe("runs on");
});

test("a cell that is let run on after a verdict still counts", () => {
  const pruner = prunerAfter(curveOf(good));
  for (const report of curveOf(bad)) pruner.report("baseline", report, 100);
  pruner.end("baseline", "finished");
  pruner.end("c", "failed");
  expect(stopOf(pruner, curveOf(bad))).toBe("hopeless at 3");
});

test("a cell that resumes is not judged by its first report", () => {
  const resumed = (loss) => stopOf(prunerAfter(curveOf(good)), curveOf(loss).slice(19));
  expect(resumed((share, index) => (index === 19 ? 9 : good(share) - 0.1))).toBe("runs on");
  expect(resumed(bad)).toMatch(/hopeless at (29|3\d)/);
});

test("a long cell is compared at the same share of its steps, and not at the same step", () => {
  const better = (share) => good(share) - 0.1;
  expect(stopOf(prunerAfter(curveOf(good, 20)), curveOf(better, 1000))).toBe("runs on");
  expect(stopOf(prunerAfter(curveOf(better, 1000)), curveOf(bad, 20))).toBe("hopeless at 2");
});

test("without `total`, nothing is hopeless until a cell has finished", () => {
  const curves = [good, good, good, bad, bad].map((loss) => curveOf(loss));
  expect(replay(curves, { goal: "min", atOnce: 4, hasTotal: false })).toEqual([100, 100, 100, 100, 4]);
  expect(replay(curves, { goal: "min", atOnce: 4 })).toEqual([100, 100, 100, 4, 4]);
});

test("the best are still compared with after hundreds of others", () => {
  const pruner = prunerAfter(curveOf(good), { cells: 400 });
  for (let cell = 0; cell < 300; cell++) pruner.remember(`${cell}`, curveOf(bad).slice(0, 30), "pruned", 100);
  expect(stopOf(pruner, curveOf(bad))).toMatch(/hopeless/);
});

const { curves: real } = readCurves("test/bench/search/curves/transformer.csv");
const changed = (change) => real.map((curve) => curve.map((report) => ({ ...report, ...change(report) })));

test.for([
  ["negated, with the other goal", ({ value }) => ({ value: -value }), { goal: "max" }],
  ["below zero", ({ value }) => ({ value: value - 64 })],
  ["tiny", ({ value }) => ({ value: value * 2 ** -40 })],
  ["counted in tokens", ({ step }) => ({ step: step * 2 ** 20 })],
  ["counted in parts of an epoch", ({ step }) => ({ step: step / 1024 })],
  ["without `total`", () => ({}), { hasTotal: false }],
])("real curves get the same verdicts when %s", ([, change, options]) => {
  expect(replay(changed(change), { goal: "min", ...options })).toEqual(replay(real, { goal: "min" }));
});

test.for([
  ["as they are", real],
  ["eight at once", real, { atOnce: 8 }],
  ["counted from 0", changed(({ step }) => ({ step: step - 12 }))],
  ["counted on from a checkpoint", changed(({ step }) => ({ step: step + 100_000 }))],
  ["reported irregularly", real.map((curve, cell) => curve.filter((_, at) => at === 49 || (at + cell) % 3))],
])(
  "real curves cost under a quarter of the grid, and one of the best five finishes: %s",
  ([, curves, options]) => {
    const outcomes = ordersOf(64, 5).map((order) => {
      const search = order.map((cell) => curves[cell]);
      return outcomeOf(search, replay(search, { goal: "min", ...options }), "min");
    });
    expect(Math.max(...outcomes.map(({ steps }) => steps))).toBeLessThan(0.25);
    expect(Math.max(...outcomes.map(({ ranks }) => ranks[0]))).toBeLessThanOrEqual(5);
  },
);

test.for(["transformer.csv", "convnet.csv:max", "boosting.csv:max"])(
  "%s costs at most a fifth of the grid, and one of the best three finishes in 19 of 20 orders",
  (file) => {
    const { curves, goal } = readCurves(`test/bench/search/curves/${file}`);
    const outcomes = ordersOf(64, 20).map((order) => {
      const search = order.map((cell) => curves[cell]);
      return outcomeOf(search, replay(search, { goal }), goal);
    });
    expect(outcomes.reduce((sum, { steps }) => sum + steps, 0) / 20).toBeLessThanOrEqual(0.2);
    expect(outcomes.filter(({ ranks }) => ranks[0] <= 3).length).toBeGreaterThanOrEqual(19);
  },
);

test("`keep` cells finish, or all if there are fewer, whatever the curves and however many run at once", () => {
  const curve = fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 1, maxLength: 30 });
  const options = fc.record({
    keep: fc.integer({ min: 1, max: 5 }),
    atOnce: fc.integer({ min: 1, max: 16 }),
    hasTotal: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(curve, { minLength: 1, maxLength: 16 }), options, (values, chosen) => {
      const curves = values.map((own) => own.map((value, step) => ({ step, value })));
      const made = replay(curves, { goal: "max", ...chosen });
      const finished = curves.filter(({ length }, cell) => made[cell] === length);
      expect(finished.length).toBeGreaterThanOrEqual(Math.min(chosen.keep, curves.length));
    }),
    { seed: 1 },
  );
});
