import { expect, test } from "vitest";
import { digest } from "../text/digest.ts";
import { cellIdentity } from "./cell-identity.ts";
import { KEY_EFFECTS } from "./key-effects.ts";
import { runSpecSchema } from "./run-spec.ts";
import { diffSpecs } from "./spec-diff.ts";
import { stagesOf } from "./stages.ts";

const FIRST = { name: "first", steps: { a: "true" } };
const STAGE = { name: "train", steps: { train: "python3 t.py" } };

function specWith(top, stage = {}) {
  return runSpecSchema.parse({ gpu_hours: 1, stages: [FIRST, { ...STAGE, ...stage }], ...top });
}

function identityOf(spec) {
  return cellIdentity(spec, stagesOf(spec)[1], { seed: "1" }, { restarts: [2, 3], upstream: "u" });
}

const CHANGES = {
  gpu_hours: specWith({ gpu_hours: 2 }),
  ref: specWith({ ref: "other" }),
  base: specWith({ base: "other" }),
  setup: specWith({ setup: "make" }),
  needs: specWith({ needs: ["data"] }),
  criteria: specWith({ criteria: { acc: "> 1" } }),
  variants: specWith({ variants: { a: {} } }),
  runner: specWith({}, { runner: "other" }),
  shape: specWith({}, { shape: "other" }),
  gpus_per_cell: specWith({}, { gpus_per_cell: 2 }),
  machines: specWith({}, { machines: 2 }),
  stall_minutes: specWith({}, { stall_minutes: 2 }),
  nodes_per_cell: specWith({}, { nodes_per_cell: 2 }),
  cells_per_gpu: specWith({}, { cells_per_gpu: 2 }),
  reuse: specWith({ reuse: [7] }),
  prune: specWith({}, { prune: { metric: "loss", goal: "min" } }),
  reads: specWith({}, { reads: [] }),
  from: specWith({}, { from: { stage: "first", best: 1, metric: "loss", goal: "min" } }),
  cells: specWith({}, { cells: { seed: [1, 2] } }),
  steps: specWith({}, { steps: { train: "true" } }),
  delivers: specWith({}, { delivers: ["a"] }),
  require: specWith({}, { require: { acc: "> 1" } }),
  if: specWith({}, { if: { "first.acc": "> 1" } }),
};

test.for(Object.entries(CHANGES))("a change of %s has the effects that the table gives it", ([key, spec]) => {
  const [before, after] = [identityOf(specWith({})), identityOf(spec)];
  const redoes = before.run !== after.run ? "run" : before.upload !== after.upload ? "upload" : null;
  const isVariable = diffSpecs(specWith({}), spec).some((difference) => difference.isVariable);
  expect(KEY_EFFECTS[key]).toMatchObject({ redoes, isVariable });
});

test("a cell has the digests that release 0.1.0 stored it under", () => {
  const run = digest([["train", [["seed", "1"]]], [null, { train: "python3 t.py" }, 1], [2, 3], "u"]);
  expect(identityOf(specWith({ delivers: ["a"] }))).toEqual({ run, upload: digest([run, [{ path: "a" }]]) });
});
