import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { runAction } from "../../support/action.ts";
import { BOT, HOST, test } from "../../support/lab.ts";
import { marker, optionsBlock, specBlock } from "../../support/texts.ts";

const VARIANTS = { a: null, b: { gpu_hours: 35, cells: { seed: [1, 2, 3] } } };
const assigned = async (lab, issue) =>
  JSON.parse(readFileSync((await runAction(lab, "claim", issue.runs.at(-1).inputs)).assignment, "utf8"));

test("a plan with variants needs one named, at that variant's size, and the job runs that one", async ({
  onDisk,
}) => {
  const issue = await onDisk.file(specBlock({ variants: VARIANTS }));
  expect(issue.card).toContain("`approve a` or `approve-large b`");
  for (const [command, code] of [
    ["approve", "variant-required"],
    ["approve c", "unknown-variant"],
    ["approve b", "needs-approve-large"],
  ]) {
    await issue.comment(command);
    expect(issue.reply).toContain(code);
  }
  await issue.comment("approve-large B");
  expect((await assigned(onDisk, issue)).spec).toMatchObject({
    gpu_hours: 35,
    cells: { seed: ["1", "2", "3"] },
  });
});

test("a written plan's variants count too", async ({ parked }) => {
  const issue = await parked.file("By hand.");
  await issue.comment(marker("plan", "- **Variant A**: 4 GPU-hours\n- **Variant B**: 30 GPU-hours"));
  expect(issue.labels).toContain("compute:large");
  await issue.comment("approve a");
  expect(issue.labels).toContain("compute:small");
});

test("a gate is overridden, and a blocker is answered by an option's name", async ({ onDisk }) => {
  onDisk.configure({ roles: { gate: "manual" } });
  const issue = await onDisk.file(specBlock({ variants: VARIANTS }));
  for (const comment of [marker("gate", "Verdict: MODIFY"), "override-gate", "approve-large b", "abort"])
    await issue.comment(comment);
  await issue.comment(
    marker(
      "data-blocker",
      optionsBlock({ "go-small": "approve a", "keep-going": "accept: the third seed is optional" }),
    ),
  );
  expect(issue.card).toContain("`go-small` for `approve a`");
  await issue.comment("go-small", { by: "stranger" });
  expect(issue.status).toBe("blocked");
  await issue.comment("**Go-Small**.");
  expect((await assigned(onDisk, issue)).spec.gpu_hours).toBe(1);
  await issue.comment("archive");
  expect(issue.markers("done")[0].body).toMatch(/Gate overridden[\s\S]*Switched to a variant/);
});

test("a blocker with broken options still blocks, and says what to fix", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.comment(marker("blocker", optionsBlock({ onward: "carry on" })));
  expect(issue.status).toBe("blocked");
  expect(issue.reply).toMatch(/Line 4 of the comment.*Give one command/);
});

test("at a cap, accept runs the last commit, and its reason and findings reach the clean result", async ({
  parked,
}) => {
  parked.configure({ roles: { interpretation: "builtin" } });
  const issue = await parked.issueAt("implementing");
  await issue.failReviews(3);
  await issue.comment(marker("abort", optionsBlock({ "one-more": "override-round-4" })));
  await issue.comment("one-more");
  await issue.failReviews(1);
  await issue.comment("accept");
  expect(issue.reply).toContain("bad-arguments");
  await issue.comment("accept: it only affects 12% of the logging");
  await issue.finishJob({ treated: { accuracy: 0.75 } });
  expect(issue.status).toBe("awaiting-promotion");
  expect(issue.draft.row.body).toMatch(
    /## Deviations[\s\S]*only affects 12% of the logging[\s\S]*finding number 1/,
  );
});

test("revise waits for a new spec, whose plan shows what changed and what that costs", async ({ parked }) => {
  const issue = await parked.file(specBlock({ cells: { seed: [1] } }));
  await issue.comment("revise: use 3 seeds");
  await parked.sweep();
  expect([issue.status, issue.markers("plan").length]).toEqual(["planning", 1]);
  expect(issue.card).toContain("use 3 seeds");
  await issue.update({
    body: specBlock({
      gpu_hours: 3,
      cells: { seed: [1, 2, 3] },
      needs: ["data.jsonl"],
      criteria: { score: ">= 0.4" },
    }),
  });
  const { body } = issue.markers("plan")[1];
  for (const part of [
    "from 1 to 3 GPU-hours (+2)",
    "| `cells.seed` | `1` | `1, 2, 3` |",
    "| Inputs | `data.jsonl` |",
    "`score >= 0.4`",
    "Reproducibility card",
  ])
    expect(body).toContain(part);
  expect(issue.card).not.toContain("use 3 seeds");
});

test("a plan says which stage each source of metrics is for, where they differ", async ({ parked }) => {
  const steps = { run: "true" };
  const stages = [
    { name: "search", steps, metrics: "history.csv" },
    { name: "confirm", steps, metrics: "history.csv" },
    { name: "report", steps },
  ];
  const planOf = async (spec) =>
    (await parked.file(specBlock({ steps: undefined, stages, ...spec }))).markers("plan")[0].body;
  expect(await planOf({})).toContain(
    "| Metrics | In `search`, `confirm`: `history.csv`. In `report`: the usual files. |",
  );
  expect(await planOf({ metrics: "history.csv" })).toContain("| Metrics | `history.csv` |");
});

test("what a written plan lacks is noted, and does not block", async ({ parked }) => {
  const issue = await parked.file("By hand.");
  await issue.comment(marker("plan", "Goal: see. Cost: 2 GPU-hours"));
  expect(issue.reply).toContain("state a hypothesis, success criteria, kill criteria.");
  expect(issue.status).toBe("plan-pending");
});

test("an amendment is a note, unless it holds a spec", async ({ parked }) => {
  const issue = await parked.issueAt("implementing");
  await issue.comment(marker("scope-amendment", "Drop the second judge."));
  expect(issue.status).toBe("implementing");
  await issue.comment(marker("scope-amendment", specBlock({ gpu_hours: 2 })));
  await parked.sweep();
  expect([issue.status, issue.runs.length]).toEqual(["plan-pending", 0]);
});

test("hot-fixes skip review until they add up to more than 10 lines", async ({ onDisk }) => {
  const issue = await onDisk.issueAt("running");
  const hotFix = async (files, by = "writer") => {
    const commit = await onDisk.push("issue-1", files);
    await issue.comment(marker("hot-fix", `Fixed in ${commit.slice(0, 9)}.`), { by });
    return commit;
  };
  const crash = async () => {
    await issue.jobSays("launch");
    await issue.jobSays("failure", "failure_class=code");
    await issue.endRun("failure");
  };
  await crash();
  const fix = await hotFix({ "a.py": "line\n".repeat(6) });
  expect(issue.reply).toContain(`at commit [\`${fix.slice(0, 7)}\`]`);
  await crash();
  await hotFix({ "b.py": "line\n".repeat(5) });
  expect(issue.reply).toContain("11 lines in all");
  await hotFix({ "b.py": "line\n", "weights.bin": "\0" });
  expect(issue.reply).toContain("not a change of text");
  expect([issue.status, issue.runs.length]).toEqual(["implementing", 2]);
});

test("a near miss gets the exact form, only from a writer and only when it is awaited", async ({
  parked,
}) => {
  const issue = await parked.file();
  await issue.comment("approve once the seeds are fixed", { by: "stranger" });
  const { calls, writes } = await parked.callsDuring(() =>
    issue.comment("Promote this to the team, I think"),
  );
  // A workflow runs for every comment, and only the App can pass one over unread.
  expect([HOST === "app" ? calls : writes, issue.replies.length]).toEqual([[], 2]);
  await issue.comment("approve once the seeds are fixed");
  expect(issue.reply).toContain("comment exactly `approve`");
  expect(issue.runs).toEqual([]);
});

test("a writer's command gets a reaction, and a stranger's does not", async ({ parked }) => {
  const issue = await parked.file();
  await issue.comment("/status", { by: "stranger" });
  const id = await issue.comment("/status");
  expect(parked.world.reactions.all()).toMatchObject([{ comment: id, actor: BOT }]);
});

test("a writer's small plan is approved automatically, once, and nobody else's", async ({ onDisk }) => {
  const waiting = await onDisk.file();
  onDisk.configure({ approvals: { auto_under_gpu_hours: 2 } });
  await onDisk.sweep();
  const others = [
    waiting,
    await onDisk.file(specBlock({ gpu_hours: 2 })),
    await onDisk.file(specBlock(), { by: "stranger" }),
  ];
  expect(others.map(({ status }) => status)).toEqual(Array(3).fill("plan-pending"));
  const issue = await onDisk.file();
  expect(issue.card).toContain("approved automatically");
  expect((await assigned(onDisk, issue)).spec.gpu_hours).toBe(1);
  await issue.comment("abort");
  await issue.label("status:planning");
  expect(issue.status).toBe("plan-pending");
});

test("the config can narrow who approves, and forbid approving one's own issue", async ({ parked }) => {
  parked.configure({ approvals: { approvers: ["Maintainer"], allow_self_approval: false } });
  const own = await parked.file(specBlock(), { by: "maintainer" });
  await own.comment("approve", { by: "maintainer" });
  expect(own.reply).toContain("self-approval");
  const issue = await parked.file();
  await issue.label("status:approved");
  expect(issue.reply).toContain("not-an-approver");
  await issue.comment("approve", { by: "maintainer" });
  expect([own.runs.length, issue.runs.length]).toEqual([0, 1]);
});

test("a run launched by hand gets one notice after 4 silent hours", async ({ parked }) => {
  const issue = await parked.file("By hand.");
  for (const comment of [marker("plan", "no GPU"), "approve", "/ready", "/review pass", marker("launch")])
    await issue.comment(comment);
  await parked.sweep(200);
  await issue.comment(marker("progress"));
  await parked.sweep(200);
  expect(issue.markers("stale")).toEqual([]);
  for (const minutes of [45, 300]) await parked.sweep(minutes);
  expect([issue.markers("stale").length, issue.status]).toEqual([1, "running"]);
});

test("a re-scope runs the reviewed fix, and not the commit that the plan showed", async ({ onDisk }) => {
  const issue = await onDisk.file(specBlock({ variants: VARIANTS }));
  await issue.comment("approve a");
  await issue.jobSays("launch");
  await issue.jobSays("failure", "failure_class=code");
  await issue.endRun("failure");
  const fix = await onDisk.push("fix");
  for (const command of ["/ready fix", "/review pass", "abort", "approve-large b"])
    await issue.comment(command);
  expect(await assigned(onDisk, issue)).toMatchObject({ job: { commit: fix }, spec: { gpu_hours: 35 } });
});
