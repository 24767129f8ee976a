import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";

function queuedFor(hours) {
  const issue = fileIssue().comment("approve");
  issue.runs[issue.job.id] = { id: "1", completed: false, conclusion: null, updatedAt: issue.now };
  return issue.wait(hours * 60);
}

test.each([
  [24, "running", 2, "queued again"],
  [23, "blocked", 1, "cancelled on GitHub"],
])("a job that is cancelled after %i hours in GitHub's queue", (hours, status, jobs, words) => {
  const issue = queuedFor(hours).endRun("cancelled");
  expect([issue.status, issue.state.jobs.length, issue.state.failures.infra]).toEqual([status, jobs, 0]);
  expect(issue.reply).toContain(words);
});

const STOPPING = { gpu_hours: 0.1, stopping: true, host: "box", host_label: "box-1" };

test.each([
  ["said nothing", null, "failure", { status: "running", infra: 1, hours: 0.6, isSentBack: false }],
  [
    "had shown its hours",
    { gpu_hours: 0.1 },
    "failure",
    { status: "running", infra: 1, hours: 0.2, isSentBack: false },
  ],
  [
    "had been told to stop",
    STOPPING,
    "failure",
    { status: "running", infra: 0, hours: 0.2, isSentBack: true },
  ],
  [
    "a person cancelled",
    STOPPING,
    "cancelled",
    { status: "blocked", infra: 0, hours: 0.2, isSentBack: false },
  ],
])("a run that ends without a report, and %s", (_, progress, conclusion, expected) => {
  const issue = fileIssue().comment("approve").report("launch").wait(30);
  if (progress) issue.report("progress", progress);
  const { status, failures, jobs } = issue.wait(6).endRun(conclusion).state;
  expect({
    status,
    infra: failures.infra,
    hours: jobs[0].gpuHours,
    isSentBack: jobs.at(-1).labels.includes("box-1"),
  }).toEqual({
    ...expected,
    hours: expect.closeTo(expected.hours, 2),
  });
});

test("a later job's word on what a lost one used replaces the estimate, and no other job's own", () => {
  const issue = fileIssue()
    .comment("approve")
    .failJob({ failure_class: "infra" })
    .report("launch")
    .wait(30)
    .endRun("failure");
  const lost_hours = issue.state.jobs
    .slice(0, 2)
    .map(({ id }) => `${id}/0.010000`)
    .join("/");
  issue.report("launch").report("results", { gpu_hours: 0.5, lost_hours });
  expect(issue.state.jobs.map(({ gpuHours }) => gpuHours)).toEqual([0.1, 0.01, 0.5]);
});

test("a report that shows only after its job was given up still gives the job's hours", () => {
  const issue = fileIssue().comment("approve").report("launch");
  const lost = issue.job;
  issue.endRun("failure").report("upload-verification", {}, "Verdict: FAIL", lost);
  issue.report("failure", { gpu_hours: 0.25, left: "files" }, "", lost);
  expect(issue.state.jobs[0]).toMatchObject({ gpuHours: 0.25, left: "files" });
});
