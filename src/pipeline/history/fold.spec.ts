import { describe, expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";
import { implementing, running, SITUATIONS } from "../../../test/support/situations.ts";
import { specBlock } from "../../../test/support/texts.ts";

const failReview = (issue, digit) => issue.push("work", digit).comment("/ready").comment("/review fail no");

test.each([
  ["an approved spec on main", () => running(), "running", 1],
  ["an approved spec on another branch", () => implementing(), "implementing", 0],
  ["a second approval", () => running().comment("approve"), "running", 1],
  ["an approval by label", () => fileIssue().label("status:approved"), "running", 1],
  [
    "a stranger's approval by label",
    () => fileIssue().label("status:approved", { by: "stranger" }),
    "plan-pending",
    0,
  ],
  ["a label that skips the approval", () => fileIssue().label("status:running"), "plan-pending", 0],
  [
    "a spec edited to be large, then `approve`",
    () =>
      fileIssue()
        .edit({ body: specBlock({ gpu_hours: 100 }) })
        .comment("approve"),
    "plan-pending",
    0,
  ],
  ["two failed reviews", () => ["b", "c"].reduce(failReview, implementing()), "implementing", 0],
  ["three failed reviews", () => ["b", "c", "d"].reduce(failReview, implementing()), "blocked", 0],
  [
    "a cap, then abort and retry",
    () => SITUATIONS["a review is at its cap"]().comment("abort").comment("retry"),
    "blocked",
    0,
  ],
  ["a machine's fault", () => running().failJob({ failure_class: "infra" }), "running", 2],
  ["results without their check", () => running().report("launch").report("results"), "uploading", 1],
  [
    "a deleted record, then approval",
    () => fileIssue().deleteLastComment().comment("approve"),
    "planning",
    0,
  ],
])("after %s", (_, play, status, jobCount) => {
  const issue = play();
  expect([issue.status, issue.state.jobs.length]).toEqual([status, jobCount]);
});

test.each(Object.keys(SITUATIONS))(
  "when %s, another fold finds the same state and nothing to say",
  (name) => {
    const issue = SITUATIONS[name]();
    const { state } = issue;
    expect(issue.reconcile().replies).toEqual([]);
    expect(issue.state).toEqual(state);
  },
);

describe("whole comments", () => {
  test.each([
    ["the plan", () => fileIssue({ spec: { cells: { lr: [0.1, 0.2], seed: [1, 2] } } }).reply],
    ["the answer to an approval", () => running().reply],
    [
      "the answer to a near miss",
      () => SITUATIONS["the budget stopped the run"]().comment("extend by 2 hours").reply,
    ],
    ["a review at its cap", () => SITUATIONS["a review is at its cap"]().reply],
    ["the card of a running job", () => SITUATIONS["a job is running"]().card],
  ])("%s", (_, text) => {
    expect(text()).toMatchSnapshot();
  });
});
