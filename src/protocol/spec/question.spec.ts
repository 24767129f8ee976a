import { expect, test } from "vitest";
import { fileIssue } from "../../../test/support/memory-issue.ts";
import { specBlock } from "../../../test/support/texts.ts";
import { checkSpec } from "./check-spec.ts";

const cells = { method: ["sgd", "adam"], seed: [1, 2, 3, 4] };
const steps = { run: "true" };
const staged = (more) => ({
  steps: undefined,
  stages: [
    { name: "base", steps, cells: { seed: [1, 2, 3] } },
    { name: "sweep", steps, cells, ...more },
  ],
});

test.each([
  [
    { cells, compare: { metric: "acc", baseline: { method: "sgd" } } },
    "Does any arm have higher `acc` than the baseline `method=sgd`? It is answered by Welch's t test",
  ],
  [
    { cells, compare: { metric: "loss", goal: "min", paired: true } },
    "Which of the 2 arms has the lowest `loss`? It is answered by a t test, paired by seed",
  ],
  [
    { ...staged(), compare: { metric: "acc", baseline: { stage: "base" } } },
    "any arm of the stage `sweep` have higher `acc` than the baseline `stage=base`?",
  ],
  [
    { cells: { ...cells, seed: [1, 2] }, compare: { metric: "acc" } },
    "**Warning: too few seeds.** With 2 seeds",
  ],
  [
    { cells: { method: cells.method }, compare: { metric: "acc" } },
    "With one seed, no arm can be told from another.",
  ],
])("the plan states the question of %j", (spec, said) => {
  expect(fileIssue({ spec }).reply).toContain(said);
});

test.each([
  [{ cells, compare: { metric: "acc", baseline: { method: "lion" } } }, "No arm matches the baseline"],
  [{ cells: { seed: [1, 2] }, compare: { metric: "acc" } }, "only one arm"],
  [{ cells: { method: cells.method }, compare: { metric: "acc", paired: true } }, "no seed to pair by"],
  [{ ...staged(), compare: { metric: "acc", baseline: { stage: "bsae" } } }, "no such stage"],
  [{ cells, compare: { metric: "acc" }, criteria: { "comparison.beter": ">= 1" } }, "no such figure"],
  [{ ...staged({ if: { "comparison.better": ">= 1" } }), compare: { metric: "acc" } }, "not known yet"],
  [{ metrics: { log: "acc: (\\S+)" } }, "no named group"],
])("%j is refused before approval", (spec, message) => {
  expect(checkSpec(specBlock(spec)).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});
