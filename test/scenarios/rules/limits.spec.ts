import { expect } from "vitest";
import { test } from "../../support/lab.ts";

test("a run of more jobs than a record can hold is stopped before its first", async ({ parked }) => {
  const cells = { seed: Array.from({ length: 32 }, (_, seed) => seed) };
  const stages = [..."abcdefg"].map((name) => ({ name, steps: { run: "true" }, cells, machines: 32 }));
  const issue = await parked.approve({ steps: undefined, stages });
  expect([issue.status, issue.runs]).toEqual(["blocked", []]);
  expect(issue.reply).toMatch(/past 150 jobs.*fewer machines/s);
});
