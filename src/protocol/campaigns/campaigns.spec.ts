import { expect, test } from "vitest";
import { COMPARE, scoredTable, TWO_ARMS } from "../../../test/support/campaigns.ts";
import { specBlock, tableOf } from "../../../test/support/texts.ts";
import { saysAnswered } from "../comments/proposals.ts";
import { hypothesisIn, referencesIn } from "../comments/references.ts";
import { checkSpec } from "../spec/check-spec.ts";
import { findSpec } from "../spec/find-spec.ts";
import { cellsOf } from "../spec/stages.ts";
import { confirmationOf } from "./confirmation.ts";
import { bestOf, confirmationLevel, confirms } from "./findings.ts";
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

test("a staged confirmation drops the search, and gives the stages that it reads the same new seeds", () => {
  const steps = { run: "true" };
  const stages = [
    { name: "data", steps, cells: { seed: [1, 2] } },
    { name: "search", steps, cells: { lr: { log: [0.01, 1] } }, samples: 4 },
    { name: "base", steps, cells: { seed: [1, 2] } },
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
  const table = { ...tableOf(rows), comparison: { best: winner.parameters, arms: [winner] } };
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
