import { expect, test } from "vitest";
import { compareCells } from "../../src/protocol/results/compare-cells.ts";
import { Dice } from "../simulation/dice.ts";
import { reportOn } from "./report.ts";

const SWEEPS = Number(process.env.EPM_RUNS ?? 24);
const NAMES = ["acc", "loss", "eval.f1", "a.b.c.d.e", "p", "n", "mean", "top5", "bleu_4", "wer"];
const LOSSES = ["NaN", "Infinity", "null", null];
const range = (length) => Array.from({ length }, (_, index) => index);

function randomSweep(dice) {
  const fraction = () => dice.pick(range(1000)) / 1000 + dice.pick(range(1000)) / 1e6;
  const metrics = [
    ...new Set(range(dice.pick([1, 3, 8])).map(() => dice.pick(NAMES))),
    ...range(dice.pick([0, 0, 30])).map((at) => `task${at}.score`),
  ];
  const scales = metrics.map(() => dice.pick([1, 1, 1, -1, 100, 1e-9, 1e12, 1e-170]));
  const [lossRate, seeds] = [dice.pick([0, 0, 0.03, 0.3]), dice.pick([1, 2, 3, 5])];
  const cells = range(dice.pick([1, 2, 3, 12, 150])).flatMap((arm) =>
    range(seeds).map((seed) => {
      const parameters = { method: `m${arm % 3}`, lr: String(Math.floor(arm / 3) / 100), seed: String(seed) };
      if (fraction() < lossRate / 2)
        return { parameters, state: "dropped", commit: null, reason: "given up" };
      const fields = metrics.flatMap((name, at) => {
        const value =
          fraction() < lossRate / 2
            ? dice.pick(LOSSES)
            : dice.pick([String, JSON.stringify])(String(fraction() * scales[at]));
        return value === null
          ? []
          : `${name
              .split(".")
              .map((key) => `"${key}": `)
              .join("{")}${value}${"}".repeat(name.split(".").length - 1)}`;
      });
      return {
        parameters,
        file: `{${fields.join(", ")}}`,
        ...(fraction() < 0.1 && { kept: true, commit: "e".repeat(40) }),
      };
    }),
  );
  return { metrics, cells };
}

/** The plainest way to get each figure from the files, with none of epm's code. */
function naively(cells) {
  const files = new Map(
    cells.map((cell) => [cell, JSON.parse(cell.file?.replace(/NaN|Infinity/g, "null") ?? "null")]),
  );
  const read = (cell, metric) => {
    const found = metric.split(".").reduce((node, key) => node?.[key], files.get(cell));
    return found === null || found === undefined ? null : Number(found);
  };
  const nameOf = ({ parameters }) =>
    Object.entries(parameters)
      .map((pair) => pair.join("="))
      .join(",");
  const byName = new Map(cells.map((cell) => [nameOf(cell), cell]));
  const arms = new Map();
  for (const cell of cells) {
    const name = nameOf(cell).replace(/,seed=.*/, "");
    arms.set(name, [...(arms.get(name) ?? []), cell]);
  }
  const arm = (name, metric) => {
    const values = arms
      .get(name)
      .map((cell) => read(cell, metric))
      .filter((value) => value !== null);
    const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
    const sd = Math.hypot(...values.map((value) => value - mean)) / Math.sqrt(values.length - 1);
    return { name, mean, sd, n: values.length, isWhole: values.length === arms.get(name).length };
  };
  return {
    arm,
    cell: (name, metric) => read(byName.get(name), metric),
    all: (metric) => [...arms.keys()].map((name) => arm(name, metric)),
    values: (metric) => cells.filter(({ file }) => file).map((cell) => read(cell, metric)),
  };
}

/** Within half a unit of the last digit that is shown, or of the second digit of `spread`. */
function expectShows(text, value, spread = 0) {
  const [mantissa, exponent = 0] = text.split("e");
  const unit = Math.max(10 ** (exponent - (mantissa.split(".")[1]?.length ?? 0)), spread / 9.9 || 0);
  expect(Math.abs(Number(text) - value), `${text} for ${value}`).toBeLessThanOrEqual(unit * 0.5001);
}

function expectMean(text, { mean, sd, n, isWhole }, saysN = true) {
  if (n === 0) return expect(text).toBe("—");
  const [, shown, spread, count] = /^(\S+)(?: ± (\S+))?(?: \(n = (\d+)\))?$/.exec(text);
  expectShows(shown, mean, sd);
  if (n > 1) expectShows(spread, sd, sd);
  if (saysN) expect(count).toBe(isWhole ? undefined : String(n));
}

/** Returns how many figures it held to the files. */
function expectTrue(text, truth) {
  let held = 0;
  for (const [, end, metric, mean, name] of text.matchAll(
    /The (highest|lowest) mean `(.+?)` is (.+?) for `(.+?)`/g,
  )) {
    const whole = truth
      .all(metric)
      .filter(({ isWhole }) => isWhole)
      .sort((a, b) => a.mean - b.mean);
    expect(name).toBe(whole.at(end === "highest" ? -1 : 0).name);
    expectMean(mean, truth.arm(name, metric));
    held++;
  }
  for (const [, name, metric, n] of text.matchAll(/^- `(.+?)` has `(.+?)` for (\d+) of/gm))
    expect(truth.arm(name, metric)).toMatchObject({ n: Number(n), isWhole: false });
  let head = [];
  for (const line of text.split("\n").filter((one) => one.startsWith("| "))) {
    const row = line
      .slice(2, -2)
      .split(" | ")
      .map((cell) => cell.replace(/[`\\]/g, ""));
    if (/^(?:Cell|Mean ±.*|Arm|#|Criterion|Cell or stage)$/.test(row[0])) head = row;
    if (head === row || row[0] === "---") continue;
    if (head[0] === "#") {
      const arm = truth.arm(row[1], head[3]);
      expectMean(row[3], arm, false);
      if (!arm.isWhole) expect(row[7]).toMatch(/incomplete|baseline/);
      if (row[4] !== "—")
        expectShows(
          row[4],
          arm.mean - truth.arm("method=m0,lr=0", head[3]).mean,
          Math.abs(Number(row[5].split(" ")[2]) - Number(row[4])) || arm.sd,
        );
    }
    const name = row[0].replace(/, \d+ seeds?$| \(kept from.*/, "");
    for (const [at, shown] of /^(?:Cell|Mean ±.*|Arm)$/.test(head[0]) ? row.entries() : []) {
      if (at < (head[0] === "Arm" ? 2 : 1)) continue;
      if (head[0] !== "Cell") expectMean(shown, truth.arm(name, head[at]));
      else if (truth.cell(name, head[at]) === null) expect(shown).toMatch(/^(?:—|NaN|Infinity)$/);
      else expectShows(shown, truth.cell(name, head[at]));
      held++;
    }
  }
  return held;
}

test.each(range(SWEEPS))("in sweep %i, every number and superlative is that of the cells' files", (seed) => {
  const dice = Dice.of(seed);
  const { metrics, cells } = randomSweep(dice);
  const [judged] = metrics;
  const question = { metric: judged, goal: "max", baseline: { method: "m0", lr: "0" } };
  const comparison = (rows) =>
    seed % 3 === 0 ? { ...compareCells(rows, question), stage: null } : undefined;
  const { comment, draft, findings } = reportOn(cells, {
    criteria: { [judged]: "> 0.5" },
    isPushed: seed % 2 === 0,
    comparison,
  });
  const truth = naively(cells);
  const values = truth.values(judged);
  const hasNumbers = metrics.some((metric) => truth.values(metric).some((value) => value !== null));
  expect(comment).toContain(`| ${values.filter((value) => value > 0.5).length} of ${values.length} cell`);
  expect(draft !== null).toBe(hasNumbers);
  if (!draft) return;
  expect(Math.min(expectTrue(comment, truth), expectTrue(draft, truth))).toBeGreaterThan(0);
  if (truth.all(judged).some(({ isWhole }) => !isWhole) && values.some((value) => value !== null))
    for (const text of [comment, draft]) expect(text.slice(0, 700)).toContain("Some arms lost seeds");
  if (cells.some(({ kept }) => kept))
    for (const text of [comment, draft]) expect(text).toContain("`eeeeeee`");
  expect(findings).toEqual([]);
});
