import { expect, test } from "vitest";
import { selectCells } from "./cell-selection.ts";
import { checkSpec } from "./check-spec.ts";
import { resolveVariant } from "./run-spec.ts";
import { diffSpecs } from "./spec-diff.ts";
import { cellsOf, legsOf } from "./stages.ts";

const read = (yaml) =>
  checkSpec(`---\ngpu_hours: 1\n${yaml}\n---`, { known: { runners: { h100: {} }, stores: { disk: {} } } });
const { spec } = read(`stages:
  - { name: pilot, steps: { a: x } }
  - { name: sweep, steps: { a: x }, machines: 8, cells: { source: [chef, pirate], seed: [1, 2] } }
  - { name: judge, steps: { a: x } }
  - { name: report, steps: { a: x }, gpus_per_cell: 0 }
variants:
  b: { stages: [{ name: sweep, cells: { source: [chef], seed: [1] } }, { name: more, steps: { a: y } }] }`).value;

test("stages on one machine share a job, and no machine is left without a cell", () => {
  expect(
    legsOf(spec).map(({ stages, machines }) => [stages.map(({ name }) => name).join(), machines]),
  ).toEqual([
    ["pilot", 1],
    ["sweep", 4],
    ["judge,report", 1],
  ]);
});

test("a variant changes stages by name, and may add one", () => {
  const variant = resolveVariant(spec, "b");
  expect(cellsOf(variant).map(({ title }) => title)).toEqual([
    "pilot",
    "sweep/source=chef,seed=1",
    "judge",
    "report",
    "more",
  ]);
  expect(diffSpecs(resolveVariant(spec, ""), variant)).toMatchObject([
    { key: "stages.sweep.cells.source", isVariable: true },
    { key: "stages.sweep.cells.seed", droppedSeeds: ["2"] },
    { key: "stages.more.steps.a" },
  ]);
});

test.for([
  ["sweep/source=chef,seed=2", [2]],
  ["`source=chef, seed=2`", [2]],
  ["source=chef,seed=2, source=pirate,seed=1", [2, 3]],
  ["seed=1, seed=2", [1, 2, 3, 4]],
  ["pirate; report", [3, 4, 6]],
  ["sweep/seed=1", [1, 3]],
  ["sweep", [1, 2, 3, 4]],
])("%s names the right cells", ([text, indexes]) => {
  const { cells, unknown } = selectCells(text, cellsOf(spec));
  expect([cells.map(({ index }) => index), unknown]).toEqual([indexes, null]);
});

test.for([
  ["stages: [{ name: a }]", "stages.0", /has no `steps`/],
  ["stages: [{ name: a, steps: { x: y } }, { name: A, steps: { x: y } }]", "stages.1.name", /Two stages/],
  ["steps: { x: y }\nstages: [{ name: a, steps: { x: y } }]", "steps", /Move it into a stage/],
  [
    "stages: [{ name: a, steps: { x: y } }, { name: b, steps: { x: y }, if: { c.n: '> 0' } }]",
    "stages.1.if.c.n",
    /STAGE.metric/,
  ],
  ["stages: [{ name: a, step: { x: y } }]", "stages.0.step", /Did you mean `steps`/],
  ["stages: [{ name: a, steps: { x: y }, runner: h10 }]", "stages.0.runner", /Use `h100`/],
  ["steps: { x: y }\ndelivers: [{ path: a, store: hub }]", "delivers.0.store", /no store named `hub`/],
  ["steps: { x: y }\nneeds: [epm://owner/81]", "needs.0", /epm:\/\/81\/sweep/],
  ["steps: { x: y }\nneeds: ['gs://bucket/data']", "needs.0", /hf:\/\//],
  [
    "stages: [{ name: a, steps: { x: y } }]\nvariants: { b: { stages: [{ name: aa, machines: 2 }] } }",
    "variants.b",
    /correct its name/,
  ],
])("%s is refused, with the place and the fix", ([yaml, key, words]) => {
  const [problem] = read(yaml).problems;
  expect(problem.key).toBe(key);
  expect(`${problem.message} ${problem.fix}`).toMatch(words);
});
