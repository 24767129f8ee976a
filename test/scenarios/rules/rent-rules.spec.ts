import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { rentPool, runsOf } from "../../support/renting.ts";
import { marker, specBlock } from "../../support/texts.ts";

async function provision(issue) {
  const [run] = runsOf(issue, "pod").slice(-1);
  await issue.jobSays("pod-requested", `machine=epm-0123456789-${issue.number}-${run.id}`, run);
  await issue.jobSays("pod-provisioned", "usd_per_hour=3", run);
  return run;
}

test("a month's budget holds a job back until a bill leaves room, across a restart", async ({ parked }) => {
  // Each may cost 1.25 hours and half an hour's overhead, at $4.50.
  rentPool(parked, {}, { budget: { month_usd: 10 } });
  const [first, second, third] = [await parked.approve(), await parked.approve(), await parked.approve()];
  expect([first.runs.length, second.runs.length]).toEqual([1, 0]);
  expect(second.card).toMatch(
    /raises `budget.month_usd`.*may cost \\\$7.88, and this month has \\\$2.13 left/,
  );

  const run = await provision(first);
  await first.finishJob();
  await first.jobSays("pod-terminated", "hours=0.5 usd=1.5", run);
  await parked.sweep();
  expect([second.runs.length, third.runs.length]).toEqual([1, 0]);

  const next = await provision(second);
  await second.finishJob();
  await second.jobSays("pod-terminated", "hours=2 usd=6", next);
  await parked.restart();
  await parked.sweep();
  expect([third.runs.length, third.card]).toEqual([0, expect.stringContaining("has \\$2.50 left")]);

  await parked.sweep(32 * 24 * 60);
  expect(third.runs.length).toBe(1);
});

test("a job that its machine never takes is cancelled and tried again", async ({ parked }) => {
  rentPool(parked);
  const issue = await parked.approve();
  const run = await provision(issue);
  await parked.sweep(29);
  expect([issue.runs[0].status, issue.reply]).toEqual(["queued", expect.not.stringContaining("no runner")]);
  await parked.sweep(2);
  await parked.sweep();
  expect(parked.world.runs.get(run.id).conclusion).toBe("cancelled");
  expect([runsOf(issue, "pod").length, runsOf(issue, "reaper").length]).toEqual([2, 1]);
});

test("the reaper is sent for an archived issue under a broken config", async ({ parked }) => {
  rentPool(parked);
  const issue = await parked.approve();
  await provision(issue);
  parked.configure("caps: nonsense");
  await issue.comment("archive");
  await parked.sweep();
  expect([issue.status, runsOf(issue, "reaper").length]).toEqual(["archived", 1]);
  await parked.restart(() => parked.pass(7 * 24 * 60));
  await parked.sweep();
  expect(runsOf(issue, "reaper").length).toBe(2);
});

test.for(["pod-requested", "pod-requested and pod-provisioned"])(
  "the reaper is sent for a job whose record is deleted after %s",
  async (said, { parked }) => {
    rentPool(parked);
    const issue = await parked.approve();
    const [run] = runsOf(issue, "pod");
    for (const kind of said.split(" and "))
      await issue.jobSays(kind, `machine=epm-0123456789-1-${run.id}`, run);
    await issue.deleteComment(issue.replies.at(-1).id);
    expect(issue.card).toContain("comments `retry`");
    expect(issue.labels).toContain("pod:running");
    await issue.endRun("failure");
    expect([runsOf(issue, "pod").length, runsOf(issue, "reaper").length]).toEqual([1, 1]);
  },
);

test("nobody but the job says what became of a machine", async ({ parked }) => {
  rentPool(parked);
  const issue = await parked.approve();
  const run = await provision(issue);
  await issue.comment(marker("pod-terminated", "", `v1 job=${run.inputs.job} run=${run.id} usd=1`));
  expect(issue.labels).toContain("pod:running");
});

test("every variant and written plan shows its dollars, and an unknown shape is named", async ({
  parked,
}) => {
  rentPool(parked);
  const issue = await parked.file(
    specBlock({ variants: { a: {}, b: { shape: "ft-70b", gpus_per_cell: 8, gpu_hours: 16 } } }),
  );
  expect(issue.markers("plan")[0].body).toMatch(
    /approve a` \| 1, about \\\$6.75[\s\S]*approve b` \| 16, about \\\$110.00/,
  );
  await issue.comment(marker("plan", specBlock({ shape: "inf-70b", gpus_per_cell: 8, gpu_hours: 8 })));
  expect(issue.reply).toContain("about \\$54.00");
  expect((await parked.file(specBlock({ shape: "ft7b" }))).card).toMatch(
    /no shape named `ft7b`. Use `ft-7b`/,
  );
});

test("a kept volume counts against every month until it is discarded", async ({ parked }) => {
  rentPool(parked, {}, { budget: { month_usd: 45 } });
  const first = await parked.approve();
  const run = await provision(first);
  await first.jobSays("launch", "", run);
  await first.comment("abort");
  await first.jobSays("pod-stopped", "hours=0.5 usd=1.5", run);
  await parked.restart(() => parked.pass(32 * 24 * 60));
  const second = await parked.approve();
  expect([second.runs.length, second.card]).toEqual([0, expect.stringContaining("has \\$5.00 left")]);

  await first.comment("/discard");
  await first.jobSays("pod-terminated", "hours=0.5 usd=43", run);
  await parked.sweep();
  expect(second.runs.length).toBe(1);
});

test("a machine that was stopped although its files are verified is reaped until it is gone", async ({
  parked,
}) => {
  rentPool(parked);
  const issue = await parked.approve();
  const run = await provision(issue);
  await issue.finishJob();
  await issue.jobSays("pod-stopped", "hours=0.5 usd=1.5", run);
  for (const reaper of runsOf(issue, "reaper")) parked.world.updateRun(reaper, "failure");
  const before = runsOf(issue, "reaper").length;
  await parked.sweep(6);
  expect(runsOf(issue, "reaper").length).toBe(before + 1);
  expect(issue.card).not.toContain("/discard");
});
