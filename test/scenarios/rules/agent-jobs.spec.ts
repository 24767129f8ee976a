import { expect } from "vitest";
import { failOnce, isDispatch } from "../../support/faults.ts";
import { test } from "../../support/lab.ts";
import { specBlock } from "../../support/texts.ts";

// Runs stay queued here, and the test plays the job. No program is ever started.

const SIDE_BY_SIDE = { roles: { "code-review": "claude", "code-review-codex": "codex" } };

async function inReview(lab, config = SIDE_BY_SIDE) {
  lab.configure(config);
  return lab.issueAt("code-reviewing");
}

test("two lines of config put Claude and Codex side by side, off the GPU pool", async ({ parked }) => {
  const issue = await inReview(parked);
  expect(issue.runs.map(({ workflow, inputs }) => [workflow, inputs.runs_on])).toEqual(
    Array(2).fill(["epm-agent.yml", "[]"]),
  );
  expect(issue.card).toMatch(/`claude` as `code-review` starts[\s\S]*`codex` as `code-review-codex` starts/);
  expect((await parked.callsDuring(() => parked.sweep())).writes).toEqual([]);
});

test("a job counts only for the marker that it owes, from the run that claimed it, once", async ({
  parked,
}) => {
  const issue = await inReview(parked);
  const [claude, codex] = issue.runs;
  await issue.jobSays("agent-launch", "", claude);
  for (const kind of ["approve", "code-review-codex", "code-review-reconcile", "results", "abort"])
    await issue.jobSays(kind, "verdict=PASS", claude);
  await issue.jobSays("code-review", "verdict=PASS", { ...claude, id: 999 });
  await issue.comment(`<!-- epm:code-review job=${claude.inputs.job} run=${claude.id} verdict=PASS -->`, {
    by: "stranger",
  });
  expect([issue.status, issue.card]).toEqual(["code-reviewing", expect.not.stringContaining("rounds used")]);

  await issue.jobSays("code-review", "verdict=FAIL usd=1.25", claude);
  await issue.jobSays("code-review", "verdict=PASS usd=1.25", claude);
  await issue.jobSays("code-review-codex", "verdict=FAIL usd=0.5", codex);
  expect([issue.status, issue.card]).toEqual(["implementing", expect.stringContaining("\\$1.75 of")]);
});

test("a verdict on an older submission counts for nothing but its cost", async ({ parked }) => {
  const issue = await inReview(parked, { roles: { "code-review": "claude" } });
  const [old] = issue.runs;
  await issue.jobSays("agent-launch", "", old);
  parked.world.updateRun(old, null);
  await issue.submit();
  await issue.jobSays("code-review", "verdict=PASS usd=2", old);
  expect([issue.status, issue.runs.length, issue.card]).toEqual([
    "code-reviewing",
    2,
    expect.stringContaining("\\$2.00 of"),
  ]);
});

test("a run that ends without a word is charged its limit, and asked for once more", async ({ parked }) => {
  const issue = await inReview(parked, { roles: { "code-review": "claude" } });
  for (const _ of [1, 2]) {
    await issue.jobSays("agent-launch");
    await issue.endRun("failure");
  }
  expect([issue.status, issue.runs.length]).toEqual(["blocked", 2]);
  expect(issue.card).toMatch(/ended without a report[\s\S]*\\\$10\.00 of/);
});

test("a job that no runner takes says so", async ({ parked }) => {
  const agents = { claude: { labels: ["self-hosted", "agents"] } };
  const issue = await inReview(parked, { roles: { "code-review": "claude" }, agents });
  await parked.sweep(11);
  expect(issue.reply).toContain("still waiting for a runner labelled `self-hosted, agents`");
});

test("a job that was claimed, and that its own runner never takes, says so too", async ({ parked }) => {
  const issue = await inReview(parked, {
    roles: { "code-review": "claude" },
    agents: { claude: { labels: ["agents"] } },
  });
  parked.world.updateRun(issue.runs[0], null);
  await issue.jobSays("agent-launch");
  await parked.sweep(11);
  expect(issue.card).toContain("is working");
  await parked.sweep(60);
  expect(issue.card).toContain("still waiting for a runner labelled `agents`");
});

test("an agent's plan is never approved automatically", async ({ parked }) => {
  parked.configure({ roles: { plan: "claude" }, approvals: { auto_under_gpu_hours: 5 } });
  const issue = await parked.file("Try something small.");
  await issue.jobSays("agent-launch");
  await issue.jobSays("plan", "", undefined, specBlock());
  expect(issue.status).toBe("plan-pending");
});

test("a writer's own review replaces the agent's, which is cancelled", async ({ parked }) => {
  const issue = await inReview(parked, { roles: { "code-review": "claude" } });
  await issue.comment("/review pass");
  expect([issue.status, issue.runs[0].conclusion]).toEqual(["running", "cancelled"]);
});

test("a cancelled agent's dollars count when its report shows after the end of its run", async ({
  parked,
}) => {
  const issue = await inReview(parked, { roles: { "code-review": "claude" } });
  const [run] = issue.runs;
  await issue.jobSays("agent-launch", "", run);
  await issue.comment("abort");
  await issue.endRun("cancelled", run);
  await issue.jobSays("agent-failure", "usd=2 cause=cancelled", run);
  expect(issue.card).toMatch(/\| Agents \|.*\$2\.00/);
});

test("reviewers that could together pass the issue's budget take turns", async ({ parked }) => {
  const issue = await inReview(parked, { ...SIDE_BY_SIDE, budget: { agent_issue: { usd: 8 } } });
  expect(issue.runs).toHaveLength(1);
  await issue.jobSays("code-review", "verdict=PASS usd=1");
  expect(issue.runs).toHaveLength(2);
});

test("deleting the records gives back neither a failed round nor its cost", async ({ parked }) => {
  const issue = await inReview(parked, { roles: { "code-review": "claude" } });
  await issue.jobSays("agent-launch", "role=code-review agent=claude");
  await issue.jobSays("code-review", "verdict=FAIL usd=3");
  await parked.withoutWebhooks(async () => {
    for (const { id } of issue.replies.slice(-2)) await issue.deleteComment(id);
  });
  await parked.restart();
  await issue.comment("retry");
  expect([issue.status, issue.card]).toEqual([
    "implementing",
    expect.stringMatching(/rounds used: 1[\s\S]*\\\$3\.00 of/),
  ]);
});

test.for([
  ["roles: { gate: cluade }", "Use `claude`"],
  ["roles: { test-verdict: claude }", "No agent can play"],
  ["agents: { mine: { model: big } }", "Add `command`"],
  ["agents: { mine: { command: x, secrets: [GITHUB_TOKEN] } }", "never passed on"],
  ["budget: { agent_call: { usd: $5 } }", "without the sign"],
])("the card explains the config %s", async ([config, fix], { parked }) => {
  parked.configure(config);
  expect((await parked.file()).card).toContain(fix);
});

test("a first reviewer's failure blocks only once the second has answered", async ({ parked }) => {
  const issue = await inReview(parked);
  const [claude, codex] = issue.runs;
  await issue.jobSays("agent-failure", "cause=crashed", claude);
  await issue.jobSays("agent-failure", "cause=crashed");
  expect([issue.status, issue.card]).toEqual([
    "code-reviewing",
    expect.stringContaining("`retry` to ask it again"),
  ]);
  await issue.jobSays("code-review-codex", "verdict=PASS", codex);
  expect(issue.status).toBe("blocked");

  await issue.comment("retry");
  await issue.jobSays("code-review", "verdict=PASS");
  expect(issue.status).toBe("running");
});

test("without the agent workflow, the issue blocks and says which file is missing", async ({ parked }) => {
  parked.configure({ roles: { gate: "claude" } });
  failOnce(parked, isDispatch, { status: 404 });
  const issue = await parked.file();
  expect([issue.status, issue.card]).toEqual([
    "blocked",
    expect.stringContaining(".github/workflows/epm-agent.yml"),
  ]);
});
