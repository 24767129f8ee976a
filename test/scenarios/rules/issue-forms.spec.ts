import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect } from "vitest";
import { test } from "../../support/lab.ts";

/** Files what GitHub makes of the shipped form. */
function submit(lab, name, answers) {
  const form = load(readFileSync(`templates/ISSUE_TEMPLATE/epm-${name}.yml`, "utf8"));
  const fields = form.body.map(({ id, attributes: { label, render, placeholder } }) => {
    const answer = answers[id] === true ? placeholder.trim() : answers[id];
    return `### ${label}\n\n${render && answer !== undefined ? `\`\`\`${render}\n${answer}\n\`\`\`` : (answer ?? "_No response_")}`;
  });
  return lab.file(fields.join("\n\n").replaceAll("\n", "\r\n"), { labels: form.labels });
}

test("the experiment form's example becomes a plan, and its parent is compared", async ({ parked }) => {
  const first = await submit(parked, "experiment", { goal: "Find out.", spec: true });
  expect([first.status, first.markers("consistency")]).toEqual(["plan-pending", []]);
  await first.comment("approve");
  expect(first.runs).toHaveLength(1);
  const second = await submit(parked, "experiment", { goal: "Again.", parent: "#1", spec: true });
  expect(second.markers("consistency")[0].body).toContain("runs the same as the parent");
});

test.for([undefined, "", "_No response_"])("a spec left as %j waits for a plan", async (spec, { parked }) => {
  const issue = await submit(parked, "experiment", { goal: "Find out.", spec });
  expect([issue.status, issue.card]).toEqual(["planning", expect.stringContaining("adds a run spec")]);
});

test("a mistake in a form's spec is named by its line in the issue", async ({ parked }) => {
  const issue = await submit(parked, "experiment", {
    goal: "Find out.",
    spec: "gpu_hours: 1\nstep: { a: b }",
  });
  expect(issue.card).toContain("Line 17 of the issue**, `step`");
});

test("the code change form needs no spec, and an empty one is asked about", async ({ parked }) => {
  expect((await submit(parked, "code-change", { goal: "Tidy the loader." })).status).toBe("planning");
  expect((await submit(parked, "code-change", {})).reply).toContain("What should be done");
});
