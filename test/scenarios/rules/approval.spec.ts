import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

test("nothing runs until a writer approves, and the answer names the comment", async ({ parked }) => {
  const issue = await parked.file();
  expect(issue.labels).toEqual(["type:experiment", "status:plan-pending", "compute:small"]);
  expect(issue.card).toContain("comments `approve`");

  for (const by of ["stranger", "triager", "job", "helper[bot]"]) await issue.comment("approve", { by });
  expect(issue.runs).toEqual([]);
  expect(issue.replies.filter(({ body }) => body.includes("not-a-writer"))).toHaveLength(1);

  const id = await issue.comment("approve");
  expect(issue.status).toBe("running");
  expect(issue.reply).toContain(`#issuecomment-${id}`);
  expect(issue.runs.map(({ inputs }) => inputs.runs_on)).toEqual(['["self-hosted","gpu","h100"]']);

  await issue.comment("approve");
  expect(issue.reply).toContain("wrong-status");
  expect(issue.runs).toHaveLength(1);
});

test("a large plan takes approve-large, by comment or by label", async ({ parked }) => {
  const issue = await parked.file(specBlock({ gpu_hours: 20.5 }));
  await issue.comment("approve");
  expect(issue.reply).toContain("needs-approve-large");
  await issue.label("status:approved");
  expect(issue.labels).toEqual(["type:experiment", "status:plan-pending", "compute:large"]);
  await issue.comment("approve-large");
  expect(issue.status).toBe("running");
});

test("an experiment whose cost cannot be read counts as large", async ({ parked }) => {
  const issue = await parked.file("Try a thing.");
  await issue.comment(marker("plan", "About two days of work and $300."));
  await issue.comment("approve");
  expect(issue.reply).toContain("cannot be read");
  expect(issue.labels).toContain("compute:large");
});

test("a variant that the plan lacks is refused, and a remark is not", async ({ parked }) => {
  const issue = await parked.file();
  await issue.comment("approve b");
  expect(issue.reply).toContain("unknown-variant");
  await issue.comment("approve: thanks");
  expect(issue.status).toBe("running");
});

test("editing the spec makes a new plan, and editing the prose does not", async ({ parked }) => {
  const issue = await parked.file();
  await issue.update({ body: `More context.\n\n${specBlock()}` });
  expect(issue.markers("plan")).toHaveLength(1);
  await issue.update({ body: specBlock({ gpu_hours: 6 }) });
  expect(issue.markers("plan").map(({ version }) => version)).toEqual(["1", "2"]);
  expect(issue.labels).toEqual(["type:experiment", "status:plan-pending", "compute:medium"]);
});

test("an approval does not cover a plan that was made after it", async ({ parked }) => {
  const issue = await parked.file();
  await parked.withoutWebhooks(async () => {
    await issue.update({ body: specBlock({ gpu_hours: 4 }) });
    await issue.comment("approve");
  });
  await parked.sweep();
  expect(issue.status).toBe("plan-pending");
  expect(issue.runs).toEqual([]);
});

test("an approval is refused if the written plan was edited after it", async ({ parked }) => {
  const issue = await parked.file("Try a thing.");
  const plan = await issue.comment(marker("plan", specBlock()));
  await parked.withoutWebhooks(async () => {
    await issue.comment("approve");
    await issue.editComment(plan, marker("plan", specBlock({ steps: { run: "echo something else" } })));
  });
  await parked.sweep();
  expect(issue.reply).toContain("plan-changed");
  expect(issue.runs).toEqual([]);
  await issue.comment("approve");
  expect(issue.runs).toHaveLength(1);
});

test("a plan edited by anyone but its author is void", async ({ parked }) => {
  const issue = await parked.file("Try a thing.");
  const plan = await issue.comment(marker("plan", specBlock()));
  await issue.editComment(plan, marker("plan", specBlock({ gpu_hours: 2 })), { by: "maintainer" });
  await issue.comment("approve");
  expect(issue.status).toBe("planning");
});

test("an edit never runs a command", async ({ parked }) => {
  const issue = await parked.file();
  await issue.editComment(await issue.comment("Looks fine so far"), "approve");
  expect(issue.reply).toContain("`edited`");
  expect(issue.runs).toEqual([]);
});

test("a written plan without a spec shows and uses the issue's", async ({ parked }) => {
  parked.configure({ roles: { plan: "manual" } });
  const issue = await parked.file();
  expect(issue.status).toBe("planning");
  await issue.comment(marker("plan", "As the issue says."));
  expect(issue.reply).toContain("gpu_hours: 1");
  await issue.comment(marker("approval", "Agreed in person."));
  expect(issue.runs).toHaveLength(1);
});

test("a stranger's issue gets a plan, and no job before a writer approves", async ({ parked }) => {
  const issue = await parked.file(specBlock(), { by: "stranger" });
  await issue.comment("approve", { by: "stranger" });
  expect(issue.labels).toEqual(["status:plan-pending", "compute:small", "type:experiment"]);
  expect(issue.runs).toEqual([]);
});

test("a writer who has just lost access cannot approve, and their earlier approval stands", async ({
  parked,
}) => {
  const first = await parked.issueAt("implementing");
  const second = await parked.file();
  await parked.setRole("writer", "pull");
  await second.comment("approve");
  await parked.sweep();
  expect([first.status, second.status]).toEqual(["implementing", "plan-pending"]);
});

test("a change of type that would make a job run gets a new plan first", async ({ parked }) => {
  const issue = await parked.file(specBlock(), { labels: ["type:infra"] });
  expect(issue.reply).toContain("No job runs");
  await parked.withoutWebhooks(() => issue.unlabel("type:infra", { by: "triager" }));
  await issue.comment("approve");
  expect(issue.reply).toContain("Exactly this commit runs");
  expect(issue.runs).toEqual([]);
});

test("what a stranger asked for does not count when they later get write access", async ({ parked }) => {
  const issue = await parked.file();
  for (const words of ["/status", "approve"]) await issue.comment(words, { by: "stranger" });
  await parked.setRole("stranger", "push");
  await parked.restart();
  await parked.sweep();
  await issue.comment("/status");
  expect([issue.status, issue.runs]).toEqual(["plan-pending", []]);
  await issue.comment("approve", { by: "stranger" });
  expect([issue.status, issue.card.includes("epm-ignored")]).toEqual(["running", false]);
});
