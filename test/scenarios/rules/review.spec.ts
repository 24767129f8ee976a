import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

test("a third failed review blocks until a writer grants round 4, and only round 4", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.failReviews(3);
  expect(issue.status).toBe("blocked");
  const [abort] = issue.markers("abort");
  for (const part of ["finding number 1", "finding number 3", "override-round-4"])
    expect(abort.body).toContain(part);

  await issue.comment("override-round-4", { by: "stranger" });
  for (const dodge of ["override-round-5", "retry", "/ready", "/review pass", "abort", "retry"])
    await issue.comment(dodge);
  await issue.comment(marker("experiment-implementation"));
  await issue.label("status:implementing");
  parked.configure({ caps: { "code-review": 5 } });
  await parked.sweep();
  expect(issue.status).toBe("blocked");

  parked.configure({});
  await issue.comment("override-round-4");
  expect(issue.status).toBe("implementing");
  await issue.failReviews(1);
  await issue.comment("override-round-4");
  expect(issue.status).toBe("blocked");
  await issue.comment("override-round-5");
  await issue.submit();
  await issue.comment("/review pass");
  expect(issue.runs).toHaveLength(1);
});

test("one review clears one commit, not the pushes and implementations after it", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  const reviewed = await issue.submit();
  await parked.push("issue-1");
  await issue.comment("/review pass");
  expect(issue.reply).toContain(`at commit [\`${reviewed.slice(0, 7)}\`]`);
  expect(issue.reply).toContain("has moved on");

  await issue.submit();
  expect(issue.reply).toContain("takes effect when the running job has ended");
  await issue.finishJob();
  expect(issue.status).toBe("code-reviewing");
  expect(issue.runs).toHaveLength(1);
});

test("rounds come from order, whatever the versions say", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await parked.push("issue-1");
  for (const [round, version] of ["v4", "v1", "v1"].entries()) {
    await issue.comment(marker("experiment-implementation", "Done.", version));
    await issue.comment(marker("code-review", "**Verdict:** FAIL", version));
    expect(issue.reply).toContain(`round ${round + 1} of 3 failed`);
  }
  expect(issue.status).toBe("blocked");
});

test("a verdict counts only for the submission before it", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.comment(marker("code-review", "Verdict: PASS"));
  expect(issue.reply).toContain("out-of-turn");
  await issue.submit();
  expect(issue.status).toBe("code-reviewing");
});

test("resubmitting and unreadable verdicts use no round", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await issue.submit();
  await issue.comment(marker("code-review", "Verdict: PASS / FAIL"));
  expect(issue.reply).toContain("unreadable-verdict");
  await issue.comment("/review fail");
  expect(issue.reply).toContain("round 1 of 3 failed");
});

test("a writer's cap:5 label raises the cap, and a triager's is removed", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.label("cap:5", { by: "triager" });
  expect(issue.labels).not.toContain("cap:5");
  await issue.label("cap:5");
  await issue.failReviews(4);
  expect(issue.status).toBe("implementing");
  await issue.failReviews(1);
  expect(issue.card).toContain("override-round-6");
});

test("deleting or editing failed reviews gives back no round", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.failReviews(2);
  const [first, second] = issue.comments.filter(({ body }) => body.startsWith("/review"));
  await issue.deleteComment(first.id);
  await issue.editComment(second.id, "/review pass");
  await issue.failReviews(1);
  expect(issue.status).toBe("blocked");
});

test("/ready needs a branch that exists, and can name one", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.comment("/ready");
  expect(issue.reply).toContain("no-such-ref");
  const commit = await parked.push("feature/x");
  await issue.comment("/ready feature/x");
  expect(issue.card).toContain(commit);
});

test("with code review off, a branch that the plan showed runs on approval", async ({ parked }) => {
  parked.configure({ roles: { "code-review": "off" } });
  await parked.push("feature");
  const issue = await parked.file(specBlock({ ref: "feature" }));
  await issue.comment("approve");
  expect(issue.status).toBe("running");
});

test("with the implementer off, each new head is submitted", async ({ parked }) => {
  parked.configure({ roles: { "experiment-implementation": "off" } });
  await parked.push("issue-1");
  const issue = await parked.issueAt("code-reviewing");
  await issue.comment("/review fail");
  expect(issue.status).toBe("implementing");
  await parked.push("issue-1");
  await parked.sweep();
  expect(issue.status).toBe("code-reviewing");
});

test("only a listed bot's verdict counts", async ({ parked }) => {
  parked.configure({ trusted_bots: ["reviewer[bot]"] });
  const issue = await parked.issueAt("code-reviewing");
  await issue.comment(marker("code-review", "Verdict: PASS"), { by: "other[bot]" });
  await issue.comment("/review pass", { by: "reviewer[bot]" });
  expect(issue.status).toBe("code-reviewing");
  await issue.comment(marker("code-review", "Verdict: PASS"), { by: "reviewer[bot]" });
  expect(issue.status).toBe("running");
});

test("deleting the bot's record of the cap gives back no round", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.failReviews(3);
  for (const { id } of issue.replies.slice(-1)) await issue.deleteComment(id);
  for (const command of ["retry", "/review pass"]) await issue.comment(command);
  expect([issue.status, issue.runs.length]).toEqual(["blocked", 0]);
});

test("archiving and reviving is no way around a cap", async ({ parked }) => {
  parked.configure({ roles: { consistency: "manual" }, caps: { plan: 1 } });
  const issue = await parked.file();
  for (const comment of [marker("consistency", "Verdict: BLOCK"), "archive"]) await issue.comment(comment);
  await issue.label("status:planning");
  expect(issue.card).toContain("override-round-2");
  for (const comment of ["override-round-2", marker("consistency", "Verdict: PASS")])
    await issue.comment(comment);
  expect(issue.status).toBe("plan-pending");
});

test("findings written under /review fail are passed on", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await issue.comment("/review fail\n\n- the seed is unused\n- no baseline");
  expect(issue.reply).toContain("the seed is unused - no baseline");
});

test("a fix submitted during a job is reviewed after abort and retry", async ({ parked }) => {
  const issue = await parked.issueAt("running");
  await issue.submit();
  for (const command of ["abort", "retry"]) await issue.comment(command);
  expect([issue.status, issue.runs.length]).toEqual(["code-reviewing", 1]);
});
