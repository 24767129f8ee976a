import { expect, test } from "vitest";
import { computeSize, statedGpuHours } from "./plan-cost.ts";

test.each([
  ["The last run took 90 GPU-hours.\n\n**Cost:** 3 to 4.5 H100-hours", 4.5],
  ["The last run took 90 GPU-hours.\n\n### Cost gate\n\nAbout 7 GPU-hr.", 7],
  ["Roughly 1,200 A100 hours.", 1200],
  ["GPU-hours: 10-12", 12],
  ["Cost: 30 hours of work, $400, no GPU.", 0],
  ["Cost: 30 hours on 8 GPUs.", null],
])("%j costs %s", (plan, hours) => {
  expect(statedGpuHours(plan)).toBe(hours);
});

test("5 and 20 are medium", () => {
  expect([4.99, 5, 20, 20.01].map(computeSize)).toEqual(["small", "medium", "medium", "large"]);
});
