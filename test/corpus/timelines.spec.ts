import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readExport } from "../../src/replay/export.ts";
import { replay } from "../../src/replay/replay.ts";

const folder = process.env.EPM_CORPUS ?? "../shared/data";
const audit = (number) =>
  replay(readExport(readFileSync(`${folder}/timelines/issue-${number}.json`, "utf8")));

test.each([
  [81, ["no-approval", "no-review", "unverified-uploads"]],
  [170, ["no-approval", "no-review"]],
])("timeline %i ends done, past the gates that it skipped", (number, codes) => {
  const { status, findings } = audit(number);
  expect([status, findings.map(({ code }) => code)]).toEqual(["done-experiment", codes]);
});

test("timeline 344 blocks at round 3, resumes at the override and passes round 4", () => {
  const { status, steps, rounds, findings } = audit(344);
  expect(rounds.map(({ loop, round, outcome }) => `${loop} ${round} ${outcome}`)).toEqual(
    ["1 fail", "2 open", "3 fail", "4 pass"].map((round) => `code-review ${round}`),
  );
  expect(steps.filter((step) => step.status === "blocked").map(({ comment }) => comment)).toEqual([
    17, 18, 19,
  ]);
  expect([status, findings.map(({ code }) => code)]).toEqual(["running", ["no-approval"]]);
});
