import { expect, test } from "vitest";
import { computeSize, statedGpuHours } from "./plan-cost.ts";

test.each([
  ["The last run took 90 GPU-hours.\n\n**Cost:** 3 to 4.5 H100-hours", 4.5],
  ["The last run took 90 GPU-hours.\n\n### Cost gate\n\nAbout 7 GPU-hr.", 7],
  ["Roughly 1,200 A100 hours.", 1200],
  ["GPU-hours: 10-12", 12],
  ["The parent used 3 GPU-hours.\n\n💰 **Estimated total cost:** 15 GPU-hours to 25 GPU-hours", 25],
  ["Cost: 25 ± 5 GPU-hours", 30],
  ["Cost: 2 GPU-hours a seed × 15 seeds = 30 GPU-hours", 30],
  ["Cost: no GPU for phase 1; phase 2 is 40 hours on 8×H100", null],
  ["Cost: 30 hours of work, $400, no GPU.", 0],
  ["Cost: 30 hours on 8 GPUs.", null],
])("%j costs %s", (plan, hours) => {
  expect(statedGpuHours(plan)).toBe(hours);
});

test("5 and 20 are medium", () => {
  expect([4.99, 5, 20, 20.01].map(computeSize)).toEqual(["small", "medium", "medium", "large"]);
});
