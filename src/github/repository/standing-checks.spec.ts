import { expect, test } from "vitest";
import { checksStatus } from "../../pipeline/reviews/checks.ts";
import { standingChecks } from "./standing-checks.ts";

/** A workflow run, with its jobs' outcomes by name. Later ones are newer. */
const run = (outcome, jobs = {}, more = {}) => ({
  outcome,
  jobs,
  workflow: "ci.yml",
  event: "pull_request",
  ...more,
});
const GREEN = run("success", { unit: "success" });

test.each([
  ["a run is held for approval", [run("action_required")], "held"],
  ["a job waits behind `needs`", [run(null, { lint: "success" })], "pending"],
  ["a workflow file is invalid", [run("startup_failure")], "failed"],
  ["a run was cancelled between two jobs", [run("cancelled", { lint: "success" })], "failed"],
  ["a held run was then allowed", [run("action_required"), GREEN], "passed"],
  ["a newer run cancelled the older", [run("cancelled", { "unit (any os)": "cancelled" }), GREEN], "passed"],
  [
    "the push's run was cancelled for the pull request's",
    [GREEN, run("cancelled", { unit: "cancelled" }, { event: "push" })],
    "passed",
  ],
  ["a reopened pull request passed", [run("failure", { unit: "failure" }), GREEN], "passed"],
  ["a reopened pull request failed", [GREEN, run("failure", { unit: "failure" })], "failed"],
  ["only the push's run failed", [run("failure", { unit: "failure" }, { event: "push" }), GREEN], "failed"],
  [
    "another workflow has a job of the same name",
    [run("failure", { unit: "failure" }, { workflow: "gpu.yml" }), GREEN],
    "failed",
  ],
  [
    "a newer run skipped the job that failed",
    [run("failure", { unit: "failure" }), run("success", { unit: "skipped", lint: "success" })],
    "failed",
  ],
])("beside a green CLA status, when %s", (_, given, expected) => {
  const runs = given.map((one, index) => ({ ...one, id: index, suite: index, name: one.workflow }));
  const checks = runs
    .flatMap(({ suite, jobs }) => Object.entries(jobs).map(([name, outcome]) => ({ suite, name, outcome })))
    .map((check, id) => ({ ...check, id, app: "github-actions" }));
  const statuses = [{ name: "cla", outcome: "success" }];
  expect(checksStatus(standingChecks({ runs, checks, statuses }))).toBe(expected);
});

test("another service's newest check and status of a name count", () => {
  const checks = ["failure", "success"].map((outcome, id) => ({
    id,
    suite: id,
    name: "unit",
    app: "ci",
    outcome,
  }));
  const statuses = ["success", "failure"].map((outcome) => ({ name: "lint", outcome }));
  expect(standingChecks({ runs: [], checks, statuses })).toEqual([
    { name: "unit", result: "passed" },
    { name: "lint", result: "passed" },
  ]);
});
