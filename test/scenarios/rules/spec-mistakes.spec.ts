import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

const withStep = (command) => `---\ngpu_hours: 1\nref: main\nsteps:\n  run: ${command}\n---`;

test("a spec in a plain fence is answered, though the issue has no label", async ({ parked }) => {
  const issue = await parked.file(`Try this:\n\n${specBlock().replace(" epm", "")}`, { labels: [] });
  expect(issue.markers("clarify")[0].body).toMatch(/Line 3 of the issue.*`yaml epm`/);
  await issue.update({ body: specBlock() });
  expect(issue.status).toBe("plan-pending");
});

test("an edit that YAML cuts off withdraws the plan until it is mended", async ({ parked }) => {
  const issue = await parked.file(withStep("echo run"));
  await issue.update({ body: withStep("echo run #3 --lr 1") });
  expect(issue.reply).toMatch(/Line 5 of the issue.*cuts the command/);
  await issue.comment("approve");
  expect(issue.runs).toEqual([]);
  await issue.update({ body: withStep("echo run") });
  expect(issue.status).toBe("plan-pending");
});

test("unfenced YAML in a plan never stands for the issue's spec", async ({ parked }) => {
  const issue = await parked.file();
  await issue.comment(marker("plan", "More seeds:\n\ncells: { seed: [1, 2, 3] }"));
  expect(issue.reply).toMatch(/Line 4 of the plan.*`yaml epm`/);
  await issue.comment("approve");
  expect([issue.status, issue.runs]).toEqual(["planning", []]);
});

test("a mistake in the issue after approval does not stop the run", async ({ parked }) => {
  const issue = await parked.file(withStep("echo run"));
  await issue.comment("approve");
  await issue.update({ body: withStep("echo run #3") });
  await parked.sweep();
  expect(issue.status).toBe("running");
});
