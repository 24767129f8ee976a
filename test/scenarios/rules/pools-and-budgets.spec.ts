import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

const ONE_AT_A_TIME = { runners: { box: { labels: ["gpu"], concurrency: 1 } } };
const dispatched = (lab) => lab.world.runs.all().map(({ inputs }) => Number(inputs.issue));

test("a full pool queues jobs by priority, and each card says where it stands", async ({ parked }) => {
  parked.configure(ONE_AT_A_TIME);
  const issues = [];
  for (const labels of [[], ["prio:low"], [], []])
    issues.push(await parked.approve({}, { labels: ["type:experiment", ...labels] }));
  const [first, low, usual, urgent] = issues;
  await urgent.label("prio:high");
  expect(dispatched(parked)).toEqual([1]);
  expect(low.card).toContain("number 3 in the queue, behind #4, #3");
  await parked.restart();
  await first.finishJob();
  expect(low.card).toContain("number 2 in the queue, behind #3");
  await usual.comment("abort");
  await urgent.finishJob();
  expect(dispatched(parked)).toEqual([1, 4, 2]);
});

test("a retried job keeps its slot when its record is deleted", async ({ parked }) => {
  parked.configure(ONE_AT_A_TIME);
  const first = await parked.approve();
  await first.jobSays("launch");
  await first.endRun("failure");
  const record = parked.world.comments(1).at(-1);
  await first.jobSays("launch", `commit=${"c".repeat(40)}`);
  await parked.approve();
  await parked.call("maintainer", "DELETE", `/issues/comments/${record.id}`);
  await parked.sweep();
  expect([first.card.includes("`retry`"), dispatched(parked)]).toEqual([true, [1, 1]]);
});

test("approvals that arrive together never overfill a pool", async ({ parked }) => {
  parked.configure({ runners: { box: { labels: ["gpu"], concurrency: 2 } } });
  const issues = [];
  for (const _ of [1, 2, 3, 4, 5]) issues.push(await parked.file());
  await Promise.all(issues.map((issue) => issue.comment("approve")));
  expect(dispatched(parked)).toHaveLength(2);
  parked.configure({ runners: { box: { labels: ["gpu"] } } });
  await parked.sweep();
  expect(dispatched(parked).sort()).toEqual([1, 2, 3, 4, 5]);
});

test("a slot that one machine frees can go to another issue, while the next machine waits", async ({
  parked,
}) => {
  parked.configure(ONE_AT_A_TIME);
  const shared = await parked.approve({ cells: { seed: [1, 2] }, machines: 2 });
  await parked.approve({}, { labels: ["type:experiment", "prio:high"] });
  await shared.jobSays("launch");
  await shared.jobSays("step-completed", "gpu_hours=0.1");
  await shared.endRun("success");
  expect(dispatched(parked)).toEqual([1, 2]);
  expect(shared.card).toContain("number 1 in the queue");
});

test("a cancelled job holds its slot until its run has ended", async ({ parked }) => {
  parked.configure(ONE_AT_A_TIME);
  const [first] = [await parked.approve(), await parked.approve()];
  parked.world.updateRun(first.runs[0], null);
  await first.jobSays("launch");
  await first.comment("archive");
  expect(dispatched(parked)).toEqual([1]);
  await first.endRun("cancelled");
  expect(dispatched(parked)).toEqual([1, 2]);
});

test("a job that no runner picks up says so, once", async ({ parked }) => {
  const issue = await parked.approve();
  for (const minutes of [5, 6, 30]) await parked.sweep(minutes);
  expect(issue.replies.filter(({ body }) => body.includes("no runner has picked it up"))).toHaveLength(1);
  expect(issue.card).toContain("`self-hosted, gpu, h100` is online");
});

test("the job's time limit follows its hours, up to GitHub's five days", async ({ parked }) => {
  const limits = [];
  for (const spec of [
    { gpu_hours: 8, gpus_per_cell: 2 },
    { gpu_hours: 1, gpus_per_cell: 0 },
  ])
    limits.push((await parked.approve(spec)).runs[0].inputs.timeout_minutes);
  expect(limits).toEqual([String(300 + 120 + 720), "7200"]);
});

test("extend is an approval: it needs an approver, a number, and extend-large to become large", async ({
  parked,
}) => {
  parked.configure({ approvals: { approvers: ["writer"] } });
  const issue = await parked.approve({ gpu_hours: 15 });
  const answers = [];
  for (const [command, by] of [["extend 1", "maintainer"], ["/extend lots"], ["extend 0"], ["extend 6"]]) {
    await issue.comment(command, { by });
    answers.push(/\(`([\w-]+)`\)/.exec(issue.reply)[1]);
  }
  expect(answers).toEqual(["not-an-approver", "bad-arguments", "bad-arguments", "needs-extend-large"]);
  await issue.comment("extend-large 6");
  expect(issue.card).toContain("0 used of 21 approved");
  expect(issue.labels).toContain("compute:large");
});

test("an extend that a day-old job cannot hear applies to an automatic continuation", async ({ parked }) => {
  const issue = await parked.approve({ gpu_hours: 4 });
  await issue.jobSays("launch");
  parked.pass(25 * 60);
  await issue.comment("extend 2");
  expect(issue.reply).toContain("cannot hear");
  await issue.jobSays("failure", "stopped=budget gpu_hours=5");
  await issue.endRun("failure");
  expect([issue.status, issue.runs.length]).toEqual(["running", 2]);
  await issue.jobSays("launch");
  await issue.jobSays("failure", "stopped=budget gpu_hours=2.5");
  expect(issue.status).toBe("blocked");
});

test("a new plan has its own hours, and the card still counts the old one's", async ({ parked }) => {
  const issue = await parked.approve();
  await issue.finishJob();
  await issue.comment(marker("plan", specBlock({ gpu_hours: 2 })));
  await issue.comment("approve");
  expect(issue.card).toContain("0 used of 2 approved, and 0.5 used under earlier plans");
});

test("machines that fail together use one retry, and the gravest failure decides", async ({ parked }) => {
  const issue = await parked.approve({ cells: { seed: [1, 2, 3] }, machines: 3 });
  const end = async (run, kind, attributes) => {
    await issue.jobSays("launch", "", run);
    await issue.jobSays(kind, attributes, run);
    await issue.endRun("failure", run);
  };
  for (const run of issue.runs) await end(run, "failure", "failure_class=infra");
  expect([issue.status, issue.runs.length]).toEqual(["running", 6]);
  const [one, two, three] = issue.runs.slice(3);
  await end(one, "failure", "failure_class=code");
  await end(two, "step-completed", "");
  expect(issue.status).toBe("running");
  await end(three, "failure", "failure_class=infra");
  expect(issue.status).toBe("implementing");
});

test("/drop refuses a name that matches nothing, a missing reason, and every cell", async ({ parked }) => {
  const issue = await parked.approve({ cells: { seed: [1, 2] } });
  const answers = [];
  for (const command of ["/drop seed=1 seed=7: bad", "/drop seed=1", "/drop seed=1,2: bad"]) {
    await issue.comment(command);
    answers.push(/\(`([\w-]+)`\)/.exec(issue.reply)[1]);
  }
  expect(answers).toEqual(["unknown-cell", "bad-arguments", "too-many-drops"]);
});

test("a run keeps its slot for a retry", async ({ parked }) => {
  parked.configure(ONE_AT_A_TIME);
  const [first] = [await parked.approve(), await parked.approve()];
  await first.jobSays("launch");
  await first.jobSays("failure", "failure_class=infra");
  await first.endRun("failure");
  expect(dispatched(parked)).toEqual([1, 1]);
});

test("machines share the hours by their number of cells", async ({ parked }) => {
  const issue = await parked.approve({ gpu_hours: 12, cells: { seed: [1, 2, 3] }, machines: 2 });
  expect(issue.runs.map(({ inputs }) => (inputs.timeout_minutes - 840) / 60)).toEqual([10, 5]);
});
