import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";

const running = () => fileIssue({ spec: { cells: { seed: [1, 2] } } }).comment("approve");

test("after a bug the card names the cell, and retry runs the same commit until the cap", () => {
  const issue = running().failJob({ failure_class: "code", cells: 1 });
  expect(issue.card).toMatch(/`\/ready`, `retry`.*`\/drop.*`seed=2`/);
  for (const _ of [1, 2]) issue.comment("retry").failJob({ failure_class: "code", cells: 1 });
  expect([issue.status, issue.state.jobs.map(({ commit }) => commit)]).toEqual([
    "blocked",
    Array(3).fill(issue.branches.main),
  ]);
});

test("retry runs nothing that has not been reviewed", () => {
  const issue = fileIssue({ spec: { ref: undefined } })
    .comment("approve")
    .push("issue-1")
    .comment("retry");
  expect([issue.status, issue.state.jobs]).toEqual(["implementing", []]);
});

test.each([
  ["the wait is over", (issue) => issue.wait(6)],
  ["a writer says retry", (issue) => issue.comment("retry")],
])("after a rate limit, the next job starts only when %s", (_, then) => {
  const issue = running().failJob({ failure_class: "infra", wait_minutes: 10 }).wait(5);
  expect([issue.state.jobs.length, issue.card]).toEqual([
    1,
    expect.stringContaining("the next one starts at"),
  ]);
  expect(then(issue).state.jobs).toHaveLength(2);
});
