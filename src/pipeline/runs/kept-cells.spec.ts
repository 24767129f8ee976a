import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";
import { specBlock } from "../../../test/support/texts.ts";
import { cellKeys, hideFinished } from "../../protocol/runs/finished-cells.ts";
import { jobsToKeepFrom, keptCommits } from "./kept-cells.ts";

const SPEC = { cells: { method: ["a", "b"], seed: [1, 2, 3] } };
const MORE_SEEDS = { cells: { method: ["a", "b"], seed: [1, 2, 3, 4] } };
const compare = { metric: "score" };

/** Under `prune`, all but the first two were pruned. */
function listOf({ state, job }, count) {
  const keys = cellKeys(state.plan.spec, state.run, job.commit).slice(0, count);
  return hideFinished(keys.map(({ finished, pruned }, at) => (at < 2 ? finished : pruned)));
}

function finished(spec = SPEC) {
  const issue = fileIssue({ spec, config: { roles: { interpretation: "off" } } })
    .comment("approve")
    .report("launch");
  return issue
    .report("results", {}, listOf(issue, 6))
    .report("upload-verification", { verdict: "PASS" })
    .endRun();
}

function failedAfterFour(config = {}) {
  const issue = fileIssue({ spec: SPEC, config }).comment("approve").report("launch");
  return issue.report("failure", { failure_class: "code" }, listOf(issue, 4)).endRun("failure");
}

const planAgain = (issue, spec) => issue.edit({ body: specBlock(spec) }).label("status:planning");
const keptJobs = ({ state }) => jobsToKeepFrom(state, keptCommits(state)).length;

test.each([
  ["more seeds", MORE_SEEDS, "a", "6 of 8 cells, if their files still verify", 1],
  ["more seeds and other code", MORE_SEEDS, "b", "none. The earlier cells were made by other code.", 0],
  [
    "another command",
    { ...SPEC, steps: { run: "true" } },
    "a",
    "none. No finished cell has these commands",
    1,
  ],
  ["the same spec", SPEC, "a", "none. This spec has finished once", 0],
])("a new plan with %s says what it keeps", (_, spec, commit, said, jobs) => {
  const issue = planAgain(finished().push("main", commit), spec);
  expect(issue.reply).toContain(`**Cells kept:** ${said}`);
  expect(keptJobs(issue.comment("approve"))).toBe(jobs);
});

const prune = { metric: "score", goal: "max" };

test.each([
  ["more seeds", { ...MORE_SEEDS, prune }, "6 of 8 cells"],
  ["no `prune`", SPEC, "2 of 6 cells"],
  ["another `keep`", { ...SPEC, prune: { ...prune, keep: 1 } }, "2 of 6 cells"],
])("after pruning, a new plan with %s says what it keeps", (_, spec, said) => {
  expect(planAgain(finished({ ...SPEC, prune }), spec).reply).toContain(`**Cells kept:** ${said}`);
});

test("a fix keeps the finished cells and says so, until a writer says `retry all`", () => {
  const issue = failedAfterFour().push("fix").comment("/ready fix");
  expect(issue.reply).toMatch(/The 4 cells that finished at \[`aaaaaaa`\].* will be kept.*say `retry all`/);
  expect(keptJobs(issue.copy().comment("/review pass"))).toBe(1);
  expect(issue.comment("retry all").reply).toContain("No finished cell is kept");
  expect(keptJobs(issue.comment("/review pass"))).toBe(0);
});

test("where a fix starts its job at once, the offer begins with `abort`", () => {
  const issue = failedAfterFour({ roles: { "code-review": "off" } })
    .push("fix")
    .comment("/ready fix");
  expect(issue.reply).toContain("say `abort`, and then `retry all`");
});

test.each([
  ["chosen after", SPEC, { ...SPEC, compare }],
  ["changed after", { ...SPEC, compare }, { ...SPEC, compare: { ...compare, goal: "min" } }],
  ["repeated after adding seeds", { ...SPEC, compare }, { ...MORE_SEEDS, compare }],
  ["repeated after earlier results", { ...SPEC, compare }, { ...SPEC, compare }],
])("a comparison that is %s is labelled in the plan", (label, first, second) => {
  expect(fileIssue({ spec: second }).reply).not.toContain("Post hoc");
  expect(planAgain(finished(first), second).reply).toContain(`Post hoc: this comparison was ${label}`);
});
