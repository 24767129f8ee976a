import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";
import { approvedSpec } from "../../pipeline/runs/jobs.ts";
import { checkJobSize } from "./preflight.ts";

const HUB = { huggingface: "lab/outputs", type: "model" };
const FIFTY = Array.from({ length: 50 }, (_, index) => index);

test.each([
  [{ hub: HUB }, 1, [expect.stringMatching(/2,500 cells.*`hub`.*Raise `machines`/)]],
  [{ hub: HUB }, 2, []],
  [{ disk: { directory: "/store" }, hub: HUB }, 1, []],
])("2,500 cells for %j on %i machines", (stores, machines, problems) => {
  const { state, job } = fileIssue({ spec: { cells: { a: FIFTY, b: FIFTY }, machines } }).comment("approve");
  expect(checkJobSize({ spec: approvedSpec(state), job, stores })).toEqual(problems);
});
