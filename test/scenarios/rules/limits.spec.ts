import { expect } from "vitest";
import { test } from "../../support/lab.ts";
import { specBlock } from "../../support/texts.ts";

test("a spec of more jobs than a record can hold is not offered for approval", async ({ parked }) => {
  const cells = { seed: Array.from({ length: 32 }, (_, seed) => seed) };
  const stages = [..."abcdefg"].map((name) => ({ name, steps: { run: "true" }, cells, machines: 32 }));
  const issue = await parked.file(specBlock({ steps: undefined, stages }));
  expect(issue.markers("clarify")[0].body).toMatch(/Line 6 of the issue.*225 jobs.*fewer `machines`/);
  await issue.comment("approve");
  expect([issue.status, issue.runs]).toEqual(["proposed", []]);
});
