import { describe, expect, test } from "vitest";
import { readResults } from "../../src/protocol/results/read-results.ts";
import { reportOn, sweep } from "./report.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
const filler = (length, salt, prefix = "m") =>
  Object.fromEntries(range(length).map((at) => [`${prefix}${at}`, Math.sin(1 + at + 97 * salt)]));

describe.each([true, false])("with the table pushed: %s", (isPushed) => {
  test.each([12, 400])("the highest of %i rates is the last", (rates) => {
    const cells = sweep(
      range(rates),
      [1, 2, 3],
      (lr, seed) => ({
        ...filler(10, 3 * lr + seed),
        acc: 0.83 - 0.03 * (rates - 1 - lr) + 0.01 * (seed - 2),
      }),
      "lr",
    );
    const { comment, draft, findings } = reportOn(cells, { isPushed });
    for (const text of [comment, draft])
      expect(text).toContain(`The highest mean \`acc\` is 0.830 ± 0.010 for \`lr=${rates - 1}\`.`);
    expect(comment.includes("This shows the first")).toBe(rates > 12);
    expect(findings).toEqual([]);
  });

  test("both of two wide arms are in the means, the chart and the draft", () => {
    const { comment, draft } = reportOn(
      sweep(["a", "b"], [1, 2, 3], (arm, seed) => filler(40, seed + (arm === "a" ? 0 : 9))),
      { isPushed },
    );
    expect(comment).toMatch(
      /`arm=a`, 3 seeds[\s\S]*`arm=b`, 3 seeds|`arm=b`, 3 seeds[\s\S]*`arm=a`, 3 seeds/,
    );
    expect(draft).toMatch(/bar \[\S+, \S+\]/);
    expect(comment).toContain("12 of 40 metrics");
  });
});

test.each([
  ["the 101st value", JSON.stringify({ ...filler(100, 1), acc: 0.9 }), "acc", "> 0.5"],
  ["nested five deep", '{"a": {"b": {"c": {"d": {"acc": 0.9}}}}}', "a.b.c.d.acc", "> 0.5"],
  ["a number in quotes", '{"acc": "0.91"}', "acc", "> 0.5"],
  ["true", '{"converged": true}', "converged", "== 1"],
  ["a long integer", '{"flops": 6000000000000000000}', "flops", "> 1e18"],
])("a criterion on %s is met", (_, file, metric, rule) => {
  const { comment, findings } = reportOn([{ parameters: { seed: "1" }, file }], {
    criteria: { [metric]: rule },
  });
  expect(comment).toContain(`| \`${metric} ${rule}\` | met | 1 of 1 cell |`);
  expect(findings).toEqual([]);
});

test("judged metrics come first, and constants last", () => {
  const cells = sweep(["a", "b"], [1], (arm) => ({
    config: filler(14, 1),
    results: { accuracy: arm === "a" ? 0.5 : 0.9, f1: arm === "a" ? 1 : 2 },
  }));
  const { comment } = reportOn(cells, { criteria: { "results.accuracy": "> 0" } });
  expect(comment).toContain("| Cell | results.accuracy | results.f1 | config.m0 |");
});

test("one cell with 100 long names gets a draft", () => {
  const file = JSON.stringify(filler(100, 1, "a very long name of a task ".repeat(12)));
  expect(reportOn([{ parameters: { seed: "1" }, file }]).findings).toEqual([]);
});

test.each([
  ["NaN", { file: '{"acc": NaN}' }],
  ["no value", { file: '{"acc": null, "other": 1}' }],
  ["Infinity", { file: '{"acc": Infinity}' }],
  ["dropped", { file: null, state: "dropped", reason: "slow" }],
  ["failed", { file: null, state: "dropped", before: "failed", reason: "it crashes" }],
])("an arm that lost seeds (%s) is not ranked, and the first lines say so", (how, loss) => {
  const cells = sweep(["base", "new"], [0, 1, 2], (arm, seed) => ({
    acc: arm === "new" ? 0.75 : 0.7 + seed / 100,
  }));
  for (const at of [3, 4]) Object.assign(cells[at], loss);
  const { comment, draft, findings } = reportOn(cells);
  for (const text of [comment, draft]) {
    expect(text.slice(0, 400)).toContain(`\`arm=new\` has \`acc\` for 1 of 3 seeds (${how}).`);
    expect(text).not.toMatch(/highest|Each arm has at least/);
  }
  expect(findings).toEqual([]);
});

test("a dropped cell that had crashed is called failed, and does not count against a criterion", () => {
  const cells = sweep(["a"], range(12), () => ({ acc: 0.9 }));
  Object.assign(cells[11], { file: null, state: "dropped", before: "failed", reason: "it crashes" });
  const { comment } = reportOn(cells, { criteria: { acc: "> 0.5" } });
  expect(comment).toContain("| met | 11 of 11 cells; 1 more did not finish |");
  expect(comment).toContain("| `arm=a,seed=11` | **FAILED** | Dropped: it crashes |");
});

test("a criterion on a metric that no cell has names the nearest, and the draft passes", () => {
  const { comment, findings } = reportOn(
    sweep(["a"], [1], () => ({ eval_accuracy: 0.9, loss: 1 })),
    { criteria: { accuracy: "> 0.5" } },
  );
  expect([comment, findings]).toEqual([expect.stringContaining("the nearest metric is `eval_accuracy`"), []]);
});

test("tiny values keep their spread, and prompts with a common start keep their own rows", () => {
  const start = "You are a helpful assistant. ".repeat(12);
  const { comment } = reportOn(
    sweep(
      [`${start}Be brief.`, `${start}Be thorough.`],
      [1, 2, 3],
      (_, seed) => ({ p: seed * 1e-170 }),
      "prompt",
    ),
  );
  expect(comment).toMatch(/Be brief\.`, 3 seeds \| 2\.0e-170 ± 1\.0e-170 \|\n.*Be thorough\.`, 3 seeds/);
});

test("a table that is not the one which the marker pins is not used", () => {
  const { results } = reportOn(sweep(range(400), [1, 2, 3], (arm, seed) => filler(10, 3 * arm + seed)));
  const hidden = {
    published: results.published,
    table: { sha256: "0".repeat(64), summary: results.summary() },
  };
  expect(readResults(hidden, () => Buffer.from(JSON.stringify(results.table()))).table()).toBe("changed");
});
