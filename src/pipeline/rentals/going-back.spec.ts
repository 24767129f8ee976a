import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";
import { specBlock } from "../../../test/support/texts.ts";
import { parseConfig } from "../../config/parse-config.ts";
import { queueEntriesOf } from "../runs/queue.ts";
import { followMachine } from "./pod-markers.ts";

const NAME = "epm-0123456789-1-01234567";
const COMMANDS = { create: "true", list: "true", stop: "true", delete: "true" };
const BUDGET = { stopped: "budget", gpu_hours: 1.25, left: "checkpoints" };
const INFRA = { failure_class: "infra" };

function configOf(rent = {}, shape = {}) {
  return {
    runners: { cloud: { rent: { provider: "runpod", shape: "mine", ...rent } } },
    shapes: { mine: { gpu: "H100", max_usd_per_hour: 4, ...shape } },
    stores: { hub: { huggingface: "lab/outputs" } },
  };
}

function approved(rent) {
  return fileIssue({ config: configOf(rent) }).comment("approve");
}

function provision(issue) {
  return issue
    .report("pod-requested", { machine: issue.job.pod.name || NAME.replace(/7$/, issue.state.jobs.length) })
    .report("pod-provisioned", { usd_per_hour: 3 });
}

function release(issue) {
  return issue.report("pod-stopped", { hours: 2, usd: 6 }).endRun("failure");
}

function fail(issue, attributes) {
  return release(provision(issue).report("launch").report("failure", attributes));
}

function replan(issue, spec) {
  return issue.label("status:planning").post("plan", specBlock(spec)).comment("approve");
}

function configure(issue, ...config) {
  return Object.assign(issue, { config: parseConfig(JSON.stringify(configOf(...config))) });
}

const stopped = (rent) => fail(approved(rent), BUDGET);
const wentBack = () => stopped().comment("extend 9");
const refusedToStart = () =>
  release(
    wentBack().report("pod-requested").report("failure", { stopped: "not-restarted", untouched: true }),
  );

test.each([
  ["`extend`", true, wentBack],
  ["`retry` after a bug", true, () => fail(approved(), { failure_class: "code" }).comment("retry")],
  ["the time limit", true, () => fail(approved(), { stopped: "time-limit" })],
  ["one infra failure", true, () => fail(approved(), INFRA)],
  ["two infra failures", false, () => fail(fail(approved(), INFRA), INFRA)],
  ["a new plan that only corrects `delivers`", true, () => replan(stopped(), { delivers: ["other.json"] })],
  ["a new plan with other cells", false, () => replan(stopped(), { cells: { seed: [1, 2] } })],
  ["a new plan with another input", false, () => replan(stopped(), { needs: ["data.jsonl"] })],
  ["a new plan at another commit", false, () => replan(stopped().push("main"), {})],
  ["`retry all`", false, () => fail(approved(), { stopped: "stall" }).comment("retry all")],
  ["`/discard`", false, () => stopped().comment("/discard").comment("extend 9")],
  [
    "a larger volume is asked for",
    false,
    () => configure(stopped(), {}, { volume_gb: 900 }).comment("extend 9"),
  ],
  ["another image is asked for", false, () => configure(stopped(), { image: "other" }).comment("extend 9")],
  ["a new fallback", true, () => configure(stopped(), {}, { fallbacks: ["H200"] }).comment("extend 9")],
  [
    "`extend` with no `start` command",
    false,
    () => stopped({ provider: "command", commands: COMMANDS }).comment("extend 9"),
  ],
  ["a start that was refused", false, refusedToStart],
  [
    "a start that was refused, and no capacity for a new machine",
    true,
    () =>
      refusedToStart()
        .report("pod-requested")
        .report("failure", { stopped: "no-capacity", untouched: true })
        .endRun("failure")
        .comment("retry"),
  ],
  [
    "a preflight that failed before the start",
    true,
    () =>
      release(wentBack().report("pod-requested").report("preflight", { untouched: true })).comment("retry"),
  ],
  [
    "a preflight that failed on the machine",
    false,
    () => release(provision(wentBack()).report("launch").report("preflight")).comment("retry"),
  ],
  ["an `abort` before the job was claimed", true, () => wentBack().comment("abort").wait(3).comment("retry")],
])("after %s, going back is %s", (_, goesBack, play) => {
  const { job, state } = play();
  expect([job.ended, Boolean(job.pod.takenOver)]).toEqual([false, goesBack]);
  // The volume is never forgotten, nor counted twice.
  expect(state.jobs.filter(({ pod }) => pod.stage === "stopped")).toHaveLength(1);
  expect(queueEntriesOf(state, []).filter(({ job }) => job.endsWith("volume"))).toHaveLength(1);
});

test("a machine that a job goes back to cannot be discarded, and has one line on the card", () => {
  const issue = wentBack();
  expect(issue.reply).toContain("goes back to the stopped machine");
  expect(issue.card).not.toContain("/discard");
  expect(issue.comment("/discard").answer).toBe("no-machine");
  fail(issue, { stopped: "stall" });
  expect(issue.card.match(/Machine `.*/g)).toEqual([
    expect.stringContaining("stopped after 4 hours and \\$12.00"),
  ]);
  expect(issue.card).toContain("\\$12.00 spent");
});

test.each([
  ["echo old", true],
  ["echo new", false],
])("with %j in a stage on another machine before it, going back is %s", (run, goesBack) => {
  const specWith = (run) => ({
    steps: undefined,
    stages: [
      { name: "data", shape: "eval", steps: { run } },
      { name: "train", steps: { run: "true" } },
    ],
  });
  const finishFirstStage = (issue) =>
    provision(issue).report("launch").report("step-completed").report("pod-terminated").endRun();
  const issue = fileIssue({ config: configOf(), spec: specWith("echo old") }).comment("approve");
  replan(fail(finishFirstStage(issue), BUDGET), { ...specWith(run), gpu_hours: 2 });
  const { stages, pod } = finishFirstStage(issue).job;
  expect([stages, Boolean(pod.takenOver)]).toEqual([["train"], goesBack]);
});

test("a start that was refused uses no retry, and its volume still holds files", () => {
  const { failures, jobs } = refusedToStart().state;
  expect([failures.infra, jobs[1].pod.holds, jobs[1].pod.stage]).toEqual([0, "files", "stopped"]);
});

test("a late word on the earlier job does not bring its machine back", () => {
  const issue = wentBack();
  issue.report("pod-stopped", { hours: 2, usd: 6 }, "", issue.state.jobs[0]);
  expect(issue.state.jobs.map(({ pod }) => pod.stage)).toEqual(["gone", "stopped"]);
});

test.each([
  ["stops it", true, (issue) => issue.report("pod-stopped", { hours: 2, usd: 6 })],
  ["fails", false, (issue) => issue.wait(6).wait(0)],
])("a held machine is let go for the next job, and the reaper %s", (_, goesBack, reap) => {
  const issue = provision(approved().label("keep-running")).report("launch").report("failure", BUDGET);
  issue.endRun("failure").comment("extend 9");
  expect([issue.state.jobs.length, issue.reply]).toEqual([1, expect.stringContaining("The reaper is sent")]);
  reap(issue);
  expect([issue.state.jobs.length, Boolean(issue.job.pod.takenOver)]).toEqual([2, goesBack]);
});

test("a held machine that a job went back to is still followed once that job's records are edited", () => {
  const issue = provision(approved().label("keep-running")).report("launch").report("failure", BUDGET);
  issue.endRun("failure").comment("extend 9");
  const before = issue.issue.timeline.length;
  provision(issue.report("pod-stopped", { hours: 2, usd: 6, machine: issue.job.pod.name }));
  const edit = { by: { login: "writer", bot: false }, at: issue.now };
  const timeline = issue.issue.timeline.map((item, place) =>
    place >= before && item.body?.includes("epm-record") ? { ...item, edit } : item,
  );
  issue.issue = { ...issue.issue, timeline };
  issue.wait(1);
  expect(issue.state.held).not.toBeNull();
  expect(issue.state.jobs.map(({ pod }) => pod.stage)).toEqual(["gone", "running"]);
});

test("a job that rents no longer waits, though the record of its admission is lost", () => {
  const issue = approved();
  const job = { ...issue.job, waits: true };
  const marker = { kind: "pod-requested", attributes: { job: job.id, run: "7", machine: NAME } };
  followMachine(Object.assign(job, { pod: { ...job.pod } }), {
    marker,
    origin: { comment: "9", at: issue.now },
  });
  expect([job.waits, job.pod.stage]).toEqual([false, "requested"]);
});
