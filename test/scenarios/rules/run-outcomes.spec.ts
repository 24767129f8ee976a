import { expect } from "vitest";
import { HOST, test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

test("with a spec, only the claiming run's markers count", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  const [run] = issue.runs;
  await issue.jobSays("launch");
  await issue.jobSays("results", "", { ...run, id: 7 });
  await issue.jobSays("results", "", { ...run, inputs: { job: "1-1-9" } });
  await issue.comment(marker("results", "", `v1 job=${run.inputs.job} run=${run.id}`));
  expect(issue.reply).toContain("job-only");
  expect(issue.status).toBe("running");
});

test("neither an early PASS nor an old job's verifies the newest results", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.finishJob();
  await issue.submit();
  await issue.comment("/review pass");
  await issue.jobSays("launch");
  await issue.jobSays("upload-verification", "verdict=PASS");
  await issue.jobSays("results");
  await issue.jobSays("upload-verification", "verdict=PASS", issue.runs[0]);
  expect(issue.status).toBe("uploading");
  await issue.jobSays("upload-verification", "verdict=PASS");
  expect(issue.status).toBe("awaiting-promotion");
});

test("the third infra failure blocks, hours add up, and retry grants one more", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  const fail = async () => {
    await issue.jobSays("launch");
    await issue.jobSays("failure", "failure_class=infra gpu_hours=0.25");
    await issue.endRun("failure");
  };
  for (const _ of [1, 2, 3]) await fail();
  expect([issue.status, issue.runs.length]).toEqual(["blocked", 3]);
  expect(issue.card).toContain("0.75 used of 1 approved");
  await issue.comment("retry");
  await fail();
  expect([issue.status, issue.runs.length]).toEqual(["blocked", 4]);
});

test("a data failure blocks at once", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.jobSays("launch");
  await issue.jobSays("failure", "failure_class=data");
  expect(issue.status).toBe("blocked");
});

test("a run cancelled on GitHub blocks, and is charged its duration", async ({ parked }) => {
  const issue = await parked.issueAt("running", { gpus_per_cell: 2 });
  await issue.jobSays("launch");
  parked.pass(45);
  await issue.endRun("cancelled");
  expect(issue.status).toBe("blocked");
  expect(issue.card).toContain("1.5 used of 1 approved");
});

test("a cancellation that is ignored is forced once the steps have had their time", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  parked.world.updateRun(issue.runs[0], null);
  const { writes } = await parked.callsDuring(async () => {
    await issue.comment("abort");
    await parked.sweep(1);
    await parked.sweep(8);
  });
  // A workflow's run does not remember that the one before it has asked.
  const asked = HOST === "app" ? ["cancel"] : ["cancel", "cancel"];
  expect(writes.flatMap(({ path }) => /[\w-]*cancel$/.exec(path) ?? [])).toEqual([...asked, "force-cancel"]);
});

test("a blocker does not stop training, and the results are there afterwards", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.jobSays("launch");
  await issue.comment(marker("blocker", "Is the baseline right?"));
  await issue.finishJob();
  await issue.comment("retry");
  expect([issue.status, issue.runs.length]).toEqual(["awaiting-promotion", 1]);
});

test("a new plan waits for the running job, then needs its own approval", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.comment(marker("plan", specBlock({ gpu_hours: 2 })));
  expect(issue.status).toBe("running");
  await issue.finishJob();
  expect([issue.status, issue.runs.length]).toEqual(["plan-pending", 1]);
});

test("a closed issue starts nothing until it is reopened", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await issue.update({ state: "closed" });
  await issue.comment("/review pass");
  expect(issue.runs).toEqual([]);
  await issue.update({ state: "open" });
  expect(issue.runs).toHaveLength(1);
});

test("a missing workflow file blocks and says what to check", async ({ parked }) => {
  parked.local.api.intercept = async (call, next) =>
    call.req.path.endsWith("/dispatches") ? call.json({ message: "Not Found" }, 404) : next();
  const issue = await parked.file();
  await issue.comment("approve");
  expect(issue.status).toBe("blocked");
  expect(issue.card).toContain(".github/workflows/epm-run.yml");
});

test("a waiting submission does not hide a failed upload check", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.submit();
  for (const [kind, attributes] of [["launch"], ["results"], ["upload-verification", "verdict=FAIL"]])
    await issue.jobSays(kind, attributes);
  expect(issue.status).toBe("blocked");
  await issue.comment("retry");
  expect(issue.status).toBe("code-reviewing");
});

test("retry all runs a finished job again", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.finishJob();
  for (const command of ["abort", "retry all"]) await issue.comment(command);
  expect([issue.status, issue.runs.length]).toEqual(["running", 2]);
});
