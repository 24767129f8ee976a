import { expect } from "vitest";
import { byApp, failOnce } from "../../support/faults.ts";
import { BOT, test } from "../../support/lab.ts";
import { marker } from "../../support/texts.ts";

const opensPull = (call) => call.req.method === "POST" && call.req.path.endsWith("/pulls");

async function codeChange(lab) {
  const issue = await lab.file("Tidy the launcher.", { labels: ["type:infra"] });
  for (const comment of [marker("plan", "no GPU"), "approve"]) await issue.comment(comment);
  return issue;
}

test("a code change gets a draft pull request, a review check and a test verdict, and ends ready and unmerged", async ({
  parked,
}) => {
  const issue = await codeChange(parked);
  const check = (head_sha, name, conclusion?) =>
    parked.call("writer", "POST", "/check-runs", { head_sha, name, conclusion });
  const first = await issue.submit();
  expect(parked.world.pulls()).toMatchObject([{ pull: { head: "issue-1", base: "main", draft: true } }]);
  await issue.comment("/review pass");
  await check(first, "optional", "skipped");
  await parked.sweep();
  expect(issue.card).toContain("a writer starts the tests");

  await parked.call("writer", "POST", `/statuses/${first}`, { state: "pending", context: "lint" });
  await check(first, "unit", "failure");
  expect(issue.status).toBe("testing");
  await parked.call("writer", "POST", `/statuses/${first}`, { state: "success", context: "lint" });
  expect(issue.status).toBe("implementing");
  expect(issue.reply).toContain("`unit` failed");

  const second = await issue.submit();
  await issue.comment("/review pass");
  await check(await parked.push("issue-1"), "unit", "success");
  expect(issue.reply).toContain("has moved on");
  await parked.withoutWebhooks(() => check(second, "unit", "success"));
  await parked.sweep();
  expect([issue.status, issue.row.closedAt]).toEqual(["done-impl", null]);
  expect(parked.world.pulls()).toMatchObject([{ closedAt: null, pull: { draft: false } }]);
  const own = parked.world.checks.all().filter(({ actor }) => actor === BOT);
  expect(own.map(({ commit, outcome }) => [commit, outcome])).toEqual([
    [first, "success"],
    [second, "success"],
  ]);
});

test("a failed review is a failed check on the commit that was reviewed", async ({ parked }) => {
  const issue = await codeChange(parked);
  const commit = await issue.submit();
  await parked.push("issue-1");
  await issue.comment("/review fail no");
  expect(parked.world.checks.all()).toMatchObject([{ name: "epm: code review", commit, outcome: "failure" }]);
});

test("a pull request that a person opened is used", async ({ parked }) => {
  const issue = await codeChange(parked);
  await parked.push("issue-1");
  const { number } = await parked.call("writer", "POST", "/pulls", {
    head: "issue-1",
    base: "main",
    title: "Mine",
  });
  await issue.comment("/ready");
  expect(issue.card).toContain(`| Pull request | #${number} |`);
});

test("a pull request is opened once through a 502, and a refusal holds nothing up", async ({ parked }) => {
  const issue = await codeChange(parked);
  failOnce(parked, byApp(opensPull), { applied: true });
  await issue.submit();
  expect(issue.status).toBe("code-reviewing");
  await parked.sweep();
  expect([parked.errors.splice(0).length, parked.world.pulls().length]).toEqual([1, 1]);
  expect(issue.card).toContain("Pull request");

  const other = await codeChange(parked);
  failOnce(parked, byApp(opensPull), { status: 403 });
  await other.submit();
  expect(other.reply).toContain("Could not open a draft pull request");
  expect(other.status).toBe("code-reviewing");
});

test("the test verdict waits for a held run and for a job behind `needs`, and hears when CI ends", async ({
  parked,
}) => {
  const { world } = parked;
  const issue = await codeChange(parked);
  const commit = await issue.submit();
  const job = (run, name, outcome) =>
    world.putCheck({ kind: "run", actor: "writer", name, commit, outcome, output: null, run: run.id });
  const cancelled = world.putCiRun({ commit, conclusion: "cancelled" });
  job(cancelled, "unit", "cancelled");
  const run = world.putCiRun({ commit, conclusion: "action_required" });
  await parked.call("writer", "POST", `/statuses/${commit}`, { state: "success", context: "cla" });
  await issue.comment("/review pass");
  expect([issue.status, issue.card]).toEqual(["testing", expect.stringContaining("approves the workflows")]);

  world.putCiRun({ ...run, conclusion: null });
  job(run, "lint", "success");
  await parked.sweep(10);
  job(run, "unit", "success");
  await parked.sweep(10);
  expect(issue.status).toBe("testing");
  world.putCiRun({ ...run, conclusion: "success" });
  await parked.local.idle();
  expect(issue.status).toBe("done-impl");
});
