import { expect } from "vitest";
import { ROLES } from "../../../src/config/roles.ts";
import { test } from "../../support/lab.ts";
import { marker } from "../../support/texts.ts";

const everyRole = (mode) => ({ roles: Object.fromEntries(Object.keys(ROLES).map((role) => [role, mode])) });
const verdict = (kind, word) => marker(kind, `**Verdict:** ${word}`);

async function play(issue, moves) {
  for (const [comment, status] of moves) {
    await issue.comment(comment);
    expect(`${comment} → ${issue.status}`).toBe(`${comment} → ${status}`);
  }
}

test("with every role manual, an experiment run by hand visits every status", async ({ parked }) => {
  parked.configure(everyRole("manual"));
  const issue = await parked.file("Does it help?");
  await play(issue, [
    [marker("clarify", "Which model?"), "proposed"],
    ["The small one.", "proposed"],
    [marker("clarify", "All clear."), "gate-pending"],
    [verdict("gate", "MODIFY"), "gate-pending"],
    ["override-gate", "planning"],
    [marker("plan", "Cost: 2 GPU-hours"), "planning"],
    [verdict("consistency", "WARN"), "planning"],
    [verdict("lit-review", "REVISE"), "planning"],
    [marker("plan", "Cost: 3 GPU-hours"), "planning"],
    [verdict("lit-review", "APPROVE"), "planning"],
    [verdict("consistency", "PASS"), "plan-pending"],
    ["approve", "implementing"],
    [marker("experiment-implementation"), "code-reviewing"],
    [verdict("code-review", "CONCERNS"), "running"],
    [marker("launch"), "running"],
    [marker("results"), "uploading"],
    [verdict("upload-verification", "FAIL"), "blocked"],
    [verdict("upload-verification", "PASS"), "interpreting"],
    [marker("analysis"), "interpreting"],
    [verdict("interp-critique", "PASS"), "reviewing"],
    [verdict("reviewer-verdict", "FAIL"), "interpreting"],
    [marker("interpretation"), "interpreting"],
    [verdict("interp-critique", "PASS"), "reviewing"],
    [verdict("reviewer-verdict", "PASS"), "awaiting-promotion"],
    ["promote", "done-experiment"],
    [marker("plan", "Cost: 1 GPU-hour"), "done-experiment"],
  ]);
  expect(issue.markers("done")[0].body).toContain("attested by hand");
  expect(issue.runs).toEqual([]);
  expect(parked.world.issues.get(1).closedAt).toBeNull();
});

test("with every role off, approval and promotion are still a person's", async ({ parked }) => {
  parked.configure(everyRole("off"));
  const issue = await parked.file();
  expect(issue.status).toBe("plan-pending");
  await issue.comment("approve");
  await issue.finishJob();
  const written = parked.world
    .timeline(1)
    .filter((row) => row.type === "labeled" && row.label.startsWith("status:"));
  expect(written.map(({ label }) => label.slice(7))).toEqual([
    "plan-pending",
    "running",
    "uploading",
    "awaiting-promotion",
  ]);
});

test("a code change is reviewed and tested, and ends at done-impl", async ({ parked }) => {
  parked.configure({ roles: { "test-verdict": "manual" } });
  const issue = await parked.file("Tidy the launcher.", { labels: ["type:infra"] });
  await play(issue, [
    [marker("plan", "An afternoon."), "plan-pending"],
    ["approve", "implementing"],
    [marker("results"), "code-reviewing"],
    ["/review pass", "testing"],
    [verdict("test-verdict", "FAIL"), "implementing"],
    ["/ready", "code-reviewing"],
    ["/review pass", "testing"],
    [verdict("test-verdict", "PASS"), "done-impl"],
  ]);
});

test("the plan loop blocks at 3", async ({ parked }) => {
  parked.configure({ roles: { consistency: "manual" } });
  const issue = await parked.file("Try it.");
  const round = (status) => [
    [marker("plan", "no GPU"), "planning"],
    [verdict("consistency", "BLOCK"), status],
  ];
  await play(issue, [
    ...round("planning"),
    ...round("planning"),
    ...round("blocked"),
    [marker("plan"), "blocked"],
  ]);
  await play(issue, [["override-round-4", "planning"]]);
});

test("the interpretation loop blocks at 5", async ({ parked }) => {
  parked.configure({ roles: { interpretation: "manual", "interp-critique": "manual" } });
  const issue = await parked.issueAt("running");
  await issue.finishJob();
  for (const status of [...Array(4).fill("interpreting"), "blocked"]) {
    await play(issue, [
      [marker("interpretation"), "interpreting"],
      [verdict("interp-critique", "REVISE"), status],
    ]);
  }
});

test("a PASS older than the newest results verifies nothing", async ({ parked }) => {
  parked.configure({ roles: { "code-review": "off" } });
  const issue = await parked.file("By hand.");
  await play(issue, [
    [marker("plan", "Cost: 1 GPU-hour"), "plan-pending"],
    ["approve", "implementing"],
    ["/ready", "running"],
    [verdict("upload-verification", "PASS"), "running"],
    [marker("results"), "uploading"],
    [verdict("upload-verification", "PASS"), "awaiting-promotion"],
    ["/ready", "running"],
    [marker("results"), "uploading"],
    ["promote", "uploading"],
  ]);
});

test("a blocker blocks, and retry goes back to where it was", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await play(issue, [
    [marker("step0-blocker", "The corpus is missing."), "blocked"],
    ["/review pass", "blocked"],
    ["retry", "code-reviewing"],
    ["archive", "archived"],
  ]);
});

test("the built-in clarifier asks for what is missing, and looks again", async ({ parked }) => {
  const issue = await parked.file("", { labels: ["status:proposed"] });
  expect(issue.reply).toMatch(/type:experiment[\s\S]*What should be done/);
  await issue.comment("Compare two optimisers.");
  expect(issue.reply).not.toContain("What should be done");
  await issue.label("type:analysis");
  expect(issue.status).toBe("planning");
});

test("every command gets an answer, even one that comes too early", async ({ parked }) => {
  const issue = await parked.file();
  await issue.comment("extend 3");
  expect(issue.reply).toContain("no-approval");
  await issue.comment("/help");
  expect(issue.reply).toContain("revise: notes");
  expect(issue.reply).not.toContain("override-round-N");
});
