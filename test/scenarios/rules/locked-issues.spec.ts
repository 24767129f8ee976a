import { expect } from "vitest";
import { byApp, isCommentPost } from "../../support/faults.ts";
import { BOT, test } from "../../support/lab.ts";
import { rentPool, runsOf } from "../../support/renting.ts";

const lock = (lab, lock_reason?) => lab.call("maintainer", "PUT", "/issues/1/lock", { lock_reason });

function refuseComments(lab) {
  lab.local.api.intercept = async (call, next) =>
    byApp(isCommentPost)(call) ? call.json({ message: "Commenting is disabled" }, 403) : next();
}

test("only a writer can comment on a locked issue", async ({ parked }) => {
  const issue = await parked.file();
  await lock(parked);
  for (const by of ["stranger", "job"])
    await expect(issue.comment("Hello.", { by })).rejects.toThrow(/403.*locked/);
  await issue.comment("Hello.");
  await parked.call("maintainer", "DELETE", "/issues/1/lock");
  await issue.comment("Hello.", { by: "stranger" });
  expect((await parked.call("writer", "GET", "/issues/1")).locked).toBe(false);
});

test("a locked issue is approved and aborted, and stays locked for the same reason", async ({ parked }) => {
  const issue = await parked.file();
  await lock(parked, "too heated");
  await issue.comment("approve");
  expect(issue.runs).toMatchObject([{ status: "queued" }]);
  await issue.comment("abort");
  expect([issue.status, issue.runs[0].conclusion, issue.row.lock]).toEqual([
    "blocked",
    "cancelled",
    { reason: "too heated" },
  ]);
});

test("a lock that the bot lifted before it died is put back, and one that a person lifted is not", async ({
  parked,
}) => {
  const issue = await parked.file();
  await lock(parked, "off-topic");
  parked.world.setLock(BOT, 1, null);
  await parked.sweep();
  expect(issue.row.lock).toEqual({ reason: "off-topic" });
  await parked.call("maintainer", "DELETE", "/issues/1/lock");
  await parked.sweep();
  expect(issue.row.lock).toBeNull();
});

test("abort cancels the run even if GitHub takes no comment at all", async ({ parked }) => {
  const issue = await parked.approve();
  refuseComments(parked);
  await issue.comment("abort");
  expect([issue.runs[0].conclusion, parked.errors.splice(0)[0]]).toEqual([
    "cancelled",
    expect.stringContaining("disabled"),
  ]);
});

test("the reaper is sent, once, even if GitHub takes no comment at all", async ({ parked }) => {
  rentPool(parked);
  const issue = await parked.approve();
  await issue.jobSays("pod-provisioned", "machine=epm-a-1-b usd_per_hour=2");
  refuseComments(parked);
  await issue.endRun("failure");
  await parked.sweep();
  expect([runsOf(issue, "reaper").length, parked.errors.splice(0).length > 0]).toEqual([1, true]);
});

test("a job is not dispatched until its record is written", async ({ parked }) => {
  const issue = await parked.file();
  refuseComments(parked);
  await issue.comment("approve");
  expect([issue.runs, parked.errors.splice(0).length > 0]).toEqual([[], true]);
});
