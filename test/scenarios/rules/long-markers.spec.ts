import { expect } from "vitest";
import { joinParts } from "../../../src/protocol/comments/parts.ts";
import { findSpec } from "../../../src/protocol/spec/find-spec.ts";
import { test } from "../../support/lab.ts";
import { marker, specBlock } from "../../support/texts.ts";

const prose = "A sentence of the method.\n\n".repeat(2_000);
const part = (index, body) => marker("plan", body, `v1 part=${index}/3`);

test("a 110 KB plan in parts counts once, when it is whole", async ({ parked }) => {
  const issue = await parked.file("A long one.");
  await issue.comment(part(1, prose));
  await issue.comment(part(3, "```yaml epm\nsteps: { run: a }\n```"));
  await issue.comment(part(2, "Somebody else's part."), { by: "stranger" });
  await issue.comment("approve");
  expect(issue.status).toBe("planning");
  await issue.comment(part(2, `${prose}\`\`\`yaml epm\ngpu_hours: 7\nref: main\n\`\`\``));
  expect(issue.labels).toContain("compute:medium");
  await issue.comment("approve");
  expect(issue.runs).toHaveLength(1);
});

test("tampering with any part voids the plan", async ({ parked }) => {
  const issue = await parked.file("A long one.");
  const first = await issue.comment(part(1, specBlock()));
  for (const index of [2, 3]) await issue.comment(part(index, "More."));
  await issue.editComment(first, part(1, specBlock({ gpu_hours: 2 })), { by: "maintainer" });
  expect(issue.status).toBe("planning");
});

test("a plan-detail continues the plan until it is approved", async ({ parked }) => {
  const issue = await parked.file("A long one.");
  await issue.comment(marker("plan", "The idea."));
  expect(issue.labels).toContain("compute:large");
  await issue.comment(marker("plan-detail", specBlock()));
  await issue.comment("approve");
  await issue.comment(marker("plan-detail", "An afterthought."));
  expect(issue.reply).toContain("out-of-turn");
  expect([issue.status, issue.runs.length]).toEqual(["running", 1]);
});

test("the bot shows a 60 KB spec in parts that join to the same spec", async ({ parked }) => {
  const cells = Array.from({ length: 1_100 }, (_, index) => ({
    prompt: `a fairly long prompt with the number ${index}`,
  }));
  const body = specBlock({ cells });
  const issue = await parked.file(body);
  const parts = issue.markers("plan");
  expect(parts.map(({ attributes }) => attributes.part)).toEqual(["1/3", "2/3", "3/3"]);
  expect(findSpec(joinParts(parts))).toEqual(findSpec(body));
  await issue.comment("approve");
  expect(issue.runs).toHaveLength(1);
  expect(Math.max(...issue.replies.map((row) => Buffer.byteLength(row.body)))).toBeLessThan(60_000);
});

test("a review begun before a resubmission does not pass it", async ({ parked }) => {
  const issue = await parked.issueAt("code-reviewing");
  await issue.comment(marker("code-review", "Verdict: PASS", "v1 part=1/2"));
  await issue.submit();
  await issue.comment(marker("code-review", "The rest.", "v1 part=2/2"));
  expect(issue.status).toBe("code-reviewing");
});
