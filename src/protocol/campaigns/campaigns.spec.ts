import { expect, test } from "vitest";
import { COMPARE, scoredTable, TWO_ARMS } from "../../../test/support/campaigns.ts";
import { specBlock, tableOf } from "../../../test/support/texts.ts";
import { saysAnswered } from "../comments/proposals.ts";
import { hypothesisIn, referencesIn } from "../comments/references.ts";
import { answerView } from "../results/summarize.ts";
import { checkSpec } from "../spec/check-spec.ts";
import { findSpec } from "../spec/find-spec.ts";
import { cellsOf } from "../spec/stages.ts";
import { confirmationOf } from "./confirmation.ts";
import { bestOf, confirmationLevel, confirms, findingOf } from "./findings.ts";
import { checkCampaign } from "./limits.ts";

const COMMIT = "c".repeat(40);

test.each([
  "---\ncampaign: { gpu_hours: 40, days: 3 }\n---\nWhy?",
  "---\r\ncampaign:\r\n  gpu_hours: 40\r\n  days: 3\r\n---\r\nWhy?",
  "# A title\n\n---\ncampaign:  # limits\n  gpu_hours: '40'\n  days: 3\n---",
  "Why?\n\n```yaml epm\ncampaign: { days: 3, gpu_hours: 4e1 }\n```\n\n```yaml\ngpu_hours: 1\nsteps: { a: b }\n```",
])("the limits are read from %j, which has no run spec", (text) => {
  expect(checkCampaign(text).value.campaign).toEqual({ gpu_hours: 40, days: 3 });
  expect([findSpec(text), checkSpec(text)]).toEqual([null, null]);
});

test.each([
  ["campaign: { per_experiment: 8 }", "campaign.gpu_hours", "as in `gpu_hours: 40`"],
  ["campaign: { gpu_hours: 40, At-Once: 2 }", "campaign.At-Once", "Did you mean `at_once`?"],
  ["campaign: { gpu_hours: 40, usd: $200 }", "campaign.usd", "without the sign"],
  ["campaign: { gpu_hours: 40, experiments: 500 }", "campaign.experiments", "from 1 to 60"],
  ["campaign: { gpu_hours: 40, pools: [h10] }", "campaign.pools", "Use `h100`."],
  ["campaign: { gpu_hours: 40 }\nsteps: { a: b }", "steps", "Remove it"],
])("%j is refused at %s", (yaml, key, fix) => {
  const { problems } = checkCampaign(`---\n${yaml}\n---`, { h100: {} });
  expect(problems).toMatchObject([{ key, fix: expect.stringContaining(fix) }]);
});

test("another tool's front matter is no campaign", () => {
  expect(checkCampaign("---\ncampaign: spring\n---\nText")).toBeNull();
});

test.each([
  ["Campaign: #12", [12]],
  ["- **campaign:** #12", [12]],
  ["> Campaign: #12", []],
  ["Unlike campaign: #12", []],
])("%j joins %j", (line, numbers) => expect(referencesIn(line, "Campaign")).toEqual(numbers));

test.each([
  ["**Hypothesis:** More code helps.", "More code helps."],
  ["## Hypothesis\n\nMore code helps.", "More code helps."],
  ["The hypothesis: none", null],
])("the hypothesis of %j", (text, said) => expect(hypothesisIn(text)).toBe(said));

test.each([
  ["**Verdict:** answered", true],
  ["Verdict: not ANSWERED", false],
  ["> Verdict: ANSWERED", false],
  ["### 1. More\n\nVerdict: ANSWERED", false],
])("%j ends a campaign: %s", (text, ends) => expect(saysAnswered(text)).toBe(ends));

const won = (mean, more = {}) => ({
  metric: "score",
  goal: "max",
  verdict: "better",
  mean,
  pAdjusted: 0.03,
  ...more,
});

test("confirmations get stricter until one holds, so their chances of luck sum to 5%", () => {
  const failed = (length) => Array(length).fill({ holds: false });
  const oneSided = Array.from({ length: 500 }, (_, length) => confirmationLevel(failed(length)) / 2);
  expect(oneSided.reduce((sum, level) => sum + level)).toBeCloseTo(0.05, 3);
  const histories = [[], failed(1), [...failed(9), { holds: true }]];
  expect(histories.map((earlier) => confirms(won(1), earlier))).toEqual([true, false, true]);
  expect(confirms(won(1, { isPostHoc: true }), [])).toBe(false);
});

test("the best is the best mean among those that held, of one metric", () => {
  const all = [
    { holds: true, finding: won(1) },
    { holds: true, finding: won(2) },
    { holds: false, finding: won(9) },
    { holds: true, finding: won(9, { metric: "other" }) },
    { holds: true, finding: won(1.5) },
  ];
  expect(bestOf(all)).toBe(all[1]);
});

function confirmed(keys, tableFor) {
  const { spec } = findSpec(specBlock(keys)).value;
  const made = confirmationOf(spec, tableFor(spec), 0);
  if (typeof made === "string") return made;
  const checked = checkSpec(specBlock({ steps: undefined, ...made }));
  expect(checked).toMatchObject({ ok: true, value: { spec: { ref: COMMIT } } });
  return cellsOf(checked.value.spec).map(({ title }) => title);
}

const scored = (spec) =>
  scoredTable(spec, COMMIT, ({ method, seed }) => (method === "new" ? 9 : 0) + (seed % 7) / 9);

test("a confirmation runs the winner and its baseline alone, on more seeds that were never used", () => {
  const cells = { method: ["old", "new", "other"], seed: [1, 10002] };
  expect(confirmed({ cells, compare: COMPARE }, scored)).toEqual(
    ["new", "old"].flatMap((method) => [10001, 10003, 10004].map((seed) => `method=${method},seed=${seed}`)),
  );
});

test("an arm that has the winner's parameters and more is left out", () => {
  const seed = [1, 2, 3];
  const cells = [
    { method: ["old", "new"], seed },
    { method: "new", "+warmup": 9, seed },
  ];
  const table = (spec) =>
    scoredTable(spec, COMMIT, (cell) => (cell.method === "new" && !cell["+warmup"] ? 9 : 0) + cell.seed / 9);
  expect(confirmed({ cells, compare: COMPARE }, table).join()).not.toContain("warmup");
});

test.each([
  ["as dear", () => ({ gpuSeconds: 300 }), 12, 1],
  ["far cheaper", (method) => ({ gpuSeconds: ["old", "new"].includes(method) ? 500 : 50 }), 6, 1],
  [
    "cheap, and the baseline reused",
    (method) => ({
      gpuSeconds: { old: 2400, new: 600 }[method] ?? 60,
      ...(method === "old" && { reusedFrom: 7 }),
    }),
    6,
    2.5,
  ],
])("a confirmation fits its hours where the other arms were %s", (_, costOf, cellCount, hours) => {
  const cells = { method: ["old", "new", "c", "d"], seed: [1, 2, 3] };
  const { spec } = findSpec(specBlock({ cells, compare: COMPARE, gpu_hours: 1 })).value;
  const table = scored(spec);
  for (const cell of table.cells) Object.assign(cell, costOf(cell.parameters.method));
  const made = confirmationOf(spec, table, 0);
  expect([made.cells.length, made.gpu_hours]).toEqual([cellCount, hours]);
});

test("no rule on the comparison keeps a confirmation's loss from being counted", () => {
  const require = { "comparison.better": ">= 1", score: "< 99" };
  const { spec } = findSpec(specBlock({ ...TWO_ARMS, require })).value;
  expect(confirmationOf(spec, scored(spec), 0).require).toEqual({ score: "< 99" });
});

test("long names that differ only at their end stay apart", () => {
  const shared = { "model.optimizer.learning_rate": 0.001, "data.train.tokenizer.name_or_path": "lab/small" };
  const { spec } = findSpec(specBlock({ cells: { ...shared, ...TWO_ARMS.cells }, compare: COMPARE })).value;
  expect(findingOf(answerView(scored(spec).comparison))).toMatchObject({
    arm: expect.stringMatching(/method=new$/),
    against: expect.stringMatching(/method=old$/),
  });
});

test("a staged confirmation drops the search and what was skipped, and gives the stages that it reads the same new seeds", () => {
  const steps = { run: "true" };
  const stages = [
    { name: "data", steps, cells: { seed: [1, 2] } },
    { name: "search", steps, cells: { lr: { log: [0.01, 1] } }, samples: 4 },
    { name: "rescue", steps, if: { "search.score": "< 0" } },
    { name: "base", steps, cells: { seed: [1, 2] }, require: { "search.score": "> 0" } },
    {
      name: "final",
      steps,
      cells: { seed: [1, 2] },
      from: { stage: "search", best: 1, metric: "score", goal: "max" },
    },
    { name: "plot", steps },
  ];
  const rows = ["1", "2"].flatMap((seed) => [
    { stage: "base", parameters: { seed } },
    { stage: "final", parameters: { lr: "0.1", seed } },
  ]);
  const winner = { parameters: { lr: "0.1" }, against: { stage: "base" } };
  const table = {
    ...tableOf([...rows, { stage: "rescue", parameters: {}, state: "skipped" }]),
    comparison: { best: winner.parameters, arms: [winner] },
  };
  const compare = { metric: "score", baseline: { stage: "base" } };
  expect(confirmed({ steps: undefined, stages, compare }, () => table)).toEqual(
    ["data/", "base/", "final/lr=0.1,"].flatMap((start) => [`${start}seed=10001`, `${start}seed=10002`]),
  );
});

test("a baseline from another issue cannot be confirmed against", () => {
  const compare = { metric: "score", baseline: { issue: 7, method: "old" } };
  const table = scored(findSpec(specBlock(TWO_ARMS)).value.spec);
  expect(confirmed({ ...TWO_ARMS, compare }, () => table)).toContain("would not be fresh");
});
