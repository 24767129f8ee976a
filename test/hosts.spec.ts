import { expect } from "vitest";
import { connect } from "../src/actions/connect.ts";
import { runTimer } from "../src/actions/timer-run.ts";
import { jobPermissions } from "../src/local/github/permissions.ts";
import { APP, JOB_LOGIN } from "../src/local/github/rows.ts";
import { decodeRecord, encodeRecord } from "../src/pipeline/history/record.ts";
import { test } from "./support/lab.ts";
import { runsOf } from "./support/renting.ts";
import { marker, specBlock } from "./support/texts.ts";

async function onActions(lab, config = {}) {
  lab.hasEngineWorkflow = true;
  lab.configure({ host: "actions", ...config });
  await lab.restart();
}

const lastSpeaker = (issue) => issue.replies.at(-1).actor;

test("switching hosts keeps the rounds, the approval and a running job", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.failReviews(2);
  await onActions(parked);
  await issue.failReviews(1);
  expect([issue.status, lastSpeaker(issue)]).toEqual(["blocked", JOB_LOGIN]);
  await issue.comment("override-round-4");
  await issue.submit();
  await issue.comment("/review pass");
  await issue.jobSays("launch");
  parked.configure({ host: "app" });
  await issue.finishJob();
  expect([issue.status, lastSpeaker(issue), issue.runs.length]).toEqual(["awaiting-promotion", APP.login, 1]);
  expect(issue.comments.filter(({ body }) => body.includes("epm-card"))).toHaveLength(1);
});

test("a dropped pending run loses no command, on any issue", async ({ parked }) => {
  await onActions(parked);
  const issues = [await parked.file(), await parked.file(), await parked.file()];
  await parked.withoutWebhooks(async () => {
    for (const issue of issues.slice(0, 2)) await issue.comment("approve");
  });
  await issues[2].comment("A remark that is no command.");
  expect(issues.map(({ runs }) => runs.length)).toEqual([1, 1, 0]);
});

test("an event's run leaves alone the issues that have not changed", async ({ parked }) => {
  await onActions(parked);
  const [old] = [await parked.file(), await parked.file(), await parked.file()];
  await parked.sweep(10);
  const { requests } = parked.local.api;
  const before = requests.length;
  await old.comment("A remark.");
  // The config, the last run, three listings and one issue.
  expect(requests.slice(before).filter(({ actor }) => actor === "job")).toHaveLength(6);
});

test("a real job wakes the engine by dispatch, with no App", async ({ lab }) => {
  await onActions(lab);
  const issue = await lab.run();
  expect([issue.status, issue.runs[0].inputs.wake]).toEqual(["awaiting-promotion", "true"]);
  expect(issue.comments.filter(({ actor }) => actor === APP.login)).toEqual([]);
});

test("a mistake in the config is answered by its host alone", async ({ parked }) => {
  await onActions(parked, { caps: "nonsense" });
  const issue = await parked.file();
  expect(issue.card).toContain("`caps`");
  expect(new Set(issue.comments.map(({ actor }) => actor))).toEqual(new Set([JOB_LOGIN]));
});

test("an issue that an unnamed App kept is left alone, and the log says how to name it", async ({
  parked,
}) => {
  const issue = await parked.file();
  await onActions(parked, { app: "another" });
  await issue.comment("approve");
  expect([issue.runs, parked.errors.splice(0).at(-1)]).toEqual([[], expect.stringContaining("app: epm")]);
  parked.configure({ host: "actions", app: "epm[bot]" });
  await parked.sweep();
  expect(issue.runs).toHaveLength(1);
});

test("another workflow cannot pass a plan off as automatically approved", async ({ parked }) => {
  await onActions(parked, { approvals: { auto_under_gpu_hours: 2 } });
  const [small, large] = [await parked.file(), await parked.file(specBlock({ gpu_hours: 9 }))];
  expect([small.status, large.status]).toEqual(["running", "plan-pending"]);
  const recordedIn = large.replies.at(-1);
  const record = decodeRecord({ ...recordedIn, id: String(recordedIn.id) });
  const approval = { by: null, event: "1", digest: record.state.plan.digest, gpuHours: 0.1 };
  const forged = {
    ...record,
    sequence: record.sequence + 1,
    state: { ...record.state, status: "approved", approval },
  };
  await large.comment(encodeRecord(forged), { by: "job" });
  await parked.sweep();
  expect([large.status, large.runs]).toEqual(["plan-pending", []]);
});

test("an edit of a spec that was too long to repeat neither unsettles its approval nor floods the issue", async ({
  parked,
}) => {
  await onActions(parked, { roles: { plan: "manual" } });
  const spec = (gpu_hours) => specBlock({ gpu_hours, steps: { run: `echo ${"word ".repeat(5_000)}` } });
  const issue = await parked.file(spec(1));
  for (const comment of [marker("plan", "My plan."), "approve"]) await issue.comment(comment);
  await issue.update({ body: spec(2) });
  await parked.sweep();
  expect([issue.status, issue.runs.length, issue.reply]).toEqual([
    "running",
    1,
    expect.stringContaining("changes nothing"),
  ]);
});

test("a slot is passed on even when the job's wake was dropped", async ({ parked }) => {
  await onActions(parked, { runners: { box: { labels: ["gpu"], concurrency: 1 } } });
  const [first, second] = [await parked.approve(), await parked.approve()];
  await first.jobSays("launch");
  await parked.sweep(10);
  await first.jobSays("failure", "failure_class=data");
  parked.world.updateRun(first.runs[0], "failure");
  await first.comment("A remark.");
  expect(second.runs).toHaveLength(1);
});

/** Runs the newest timer that the engine has started, and resolves to the minutes that it waited. */
async function playTimer(lab, timers) {
  const { world, credentials } = lab.local;
  const token = credentials.issue(JOB_LOGIN, 86_400_000, jobPermissions("epm-timer.yml", "timer"));
  const [{ issue, after }] = timers.splice(0).slice(-1);
  const startedAt = world.now();
  await runTimer(
    connect(world.origin, world.fullName, token, undefined, world.clock),
    Number(issue),
    Number(after),
  );
  const minutes = Math.round((world.now() - startedAt) / 60_000);
  await lab.local.idle();
  return minutes;
}

async function withTimers(lab, config?) {
  await onActions(lab, config);
  const timers = [];
  lab.world.on("timer", (inputs) => timers.push(inputs));
  return timers;
}

test("with no schedule, a timer forces a cancel that was ignored, and then no other is started", async ({
  parked,
}) => {
  const timers = await withTimers(parked);
  const issue = await parked.approve();
  parked.world.updateRun(issue.runs[0], null);
  await issue.jobSays("launch");
  expect(timers).toEqual([]);
  const cancels = [];
  parked.world.on("cancel", (_, force) => cancels.push(force));
  await issue.comment("abort");
  expect([await playTimer(parked, timers), cancels.at(-1), timers]).toEqual([8, true, []]);
});

test("with no schedule, a machine that never takes its job is given up, and the reaper is sent again", async ({
  parked,
}) => {
  const timers = await withTimers(parked, {
    runners: { cloud: { rent: { provider: "runpod", boot_minutes: 5, shared_folders: [parked.folder] } } },
  });
  const issue = await parked.approve();
  const job = `job=${issue.runs[0].inputs.job} run=${issue.runs[0].id}`;
  parked.world.addComment(JOB_LOGIN, 1, marker("pod-provisioned", "", `v1 ${job} machine=epm-a-1-b`));
  expect([await playTimer(parked, timers), issue.runs[0].conclusion]).toEqual([15, "cancelled"]);
  await issue.endRun("cancelled", issue.runs[0]);
  await issue.endRun("failure", runsOf(issue, "reaper")[0]);
  expect([await playTimer(parked, timers), runsOf(issue, "reaper").length]).toEqual([5, 2]);
});

test("a timer ends as soon as its deadline is met", async ({ parked }) => {
  const timers = await withTimers(parked);
  const issue = await parked.approve();
  parked.world.updateRun(issue.runs[0], null);
  await issue.comment("abort");
  await issue.endRun("cancelled");
  expect(await playTimer(parked, timers)).toBe(0);
});

test.for([
  ["epm-agent.yml", "agent", "POST", "/issues/1/comments"],
  ["epm-run.yml", "run", "GET", "/actions/runs"],
  ["epm-run.yml", "wake", "GET", "/issues/1"],
  ["epm-run.yml", "report", "GET", ".git/info/refs?service=git-receive-pack"],
])("%s's job %s may not %s %s", async ([file, job, method, path], { parked }) => {
  const { world, credentials } = parked.local;
  const token = credentials.issue(JOB_LOGIN, 60_000, jobPermissions(file, job));
  const url = `${world.origin}${path.startsWith("/") ? "/repos" : ""}/${world.fullName}${path}`;
  const response = await fetch(url, { method, headers: { authorization: `Bearer ${token}` } });
  expect([response.status, (await response.json()).message]).toEqual([
    403,
    "Resource not accessible by integration",
  ]);
});
