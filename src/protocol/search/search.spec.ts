import { describe, expect, test } from "vitest";
import { describeSearch } from "../../messages/plans/search.ts";
import { checkSpec } from "../spec/check-spec.ts";
import { questionOf } from "../spec/question.ts";
import { cellsOf, possibleCells } from "../spec/stages.ts";
import { formatPicks, parsePicks } from "./winners.ts";

/** What is given starts on line 3. */
const checked = (yaml) => checkSpec(`---\ngpu_hours: 1\n${yaml}\n---\nText`);
const specOf = (yaml) => checked(yaml).value.spec;
const RUN = "steps: { run: a }";
const drawn = (cells, samples) => cellsOf(specOf(`${RUN}\ncells: ${cells}\nsamples: ${samples}`));
const valuesOf = (cells, name) => cells.map(({ parameters }) => Number(parameters[name]));
const SPACE = "{ lr: { log: [1e-5, 1e-1] }, rank: [8, 32] }";

describe("sampling", () => {
  test("every release draws the same cells", () => {
    expect(
      drawn(
        "{ lr: { log: [1e-5, 1e-2] }, p: { uniform: [0.99, 0.999] }, n: { int: [1, 9] }, rank: [8, 32] }",
        4,
      ).map(({ name }) => name),
    ).toMatchInlineSnapshot(`
      [
        "lr=0.00763,p=0.99242,n=3,rank=32",
        "lr=0.000241,p=0.99422,n=6,rank=32",
        "lr=0.00136,p=0.99602,n=9,rank=8",
        "lr=0.0000429,p=0.99062,n=1,rank=32",
      ]
    `);
  });

  test("more samples keep the earlier ones, and the order of the keys changes nothing", () => {
    const few = drawn(SPACE, 16).map(({ parameters }) => parameters);
    const more = drawn("{ rank: [8, 32], lr: { log: [1e-5, 1e-1] } }", 64).map(
      ({ parameters }) => parameters,
    );
    expect([more.length, more.slice(0, 16)]).toEqual([64, few]);
  });

  test("the points spread evenly over a range, and over a list", () => {
    const cells = drawn(SPACE, 64);
    const inDecade = [-5, -4, -3, -2].map(
      (power) => valuesOf(cells, "lr").filter((lr) => Math.floor(Math.log10(lr)) === power).length,
    );
    expect(inDecade).toEqual([16, 16, 16, 16]);
    expect(Math.abs(valuesOf(cells, "rank").filter((rank) => rank === 8).length - 32)).toBeLessThanOrEqual(2);
  });

  test("an `int` range has both ends and no cell twice", () => {
    expect(valuesOf(drawn("{ n: { int: [-2, 2] } }", 5), "n").sort((a, b) => a - b)).toEqual([
      -2, -1, 0, 1, 2,
    ]);
  });

  test("each point runs on every seed, and a grid without a range is listed beside them", () => {
    const cells = drawn("[{ lr: { uniform: [0, 1] }, seed: [1, 2] }, { lr: 5, seed: [1, 2] }]", 3);
    expect(valuesOf(cells, "seed")).toEqual([1, 2, 1, 2, 1, 2, 1, 2]);
    expect(new Set(valuesOf(cells, "lr")).size).toBe(4);
  });
});

const FROM = "stage: search, best: 2, metric: loss, goal: min";
const staged = (confirm, search = "cells: { lr: [1, 2, 3], steps: 10, seed: [1, 2] }") =>
  `stages:\n  - { name: search, ${RUN}, ${search} }\n  - { name: confirm, steps: { run: a $EPM_CELL_LR }, ${confirm} }`;
const confirmed = (cells) => cells.filter(({ stage }) => stage === "confirm").map(({ name }) => name);

describe("`from`", () => {
  test.each([
    [
      "fresh seeds",
      `from: { ${FROM} }, cells: { seed: 7 }`,
      ["lr=3,steps=10,seed=7", "lr=1,steps=10,seed=7"],
    ],
    ["a value of its own", `from: { ${FROM} }, cells: { steps: 99 }`, ["lr=3,steps=99", "lr=1,steps=99"]],
    [
      "a baseline",
      `from: { ${FROM}, also: [{ lr: 9 }] }`,
      ["lr=3,steps=10", "lr=1,steps=10", "steps=10,lr=9"],
    ],
    ["a baseline that won", `from: { ${FROM}, also: [{ lr: 3 }] }`, ["lr=1,steps=10", "steps=10,lr=3"]],
    [
      "one that won, in other digits",
      `from: { ${FROM}, also: [{ lr: 3e0 }] }`,
      ["lr=1,steps=10", "steps=10,lr=3e0"],
    ],
    [
      "a baseline among its cells",
      `from: { ${FROM} }, cells: [{ seed: 7 }, { lr: 9, seed: 7 }]`,
      ["lr=3,steps=10,seed=7", "lr=1,steps=10,seed=7", "lr=9,steps=10,seed=7"],
    ],
  ])("crosses the winners with %s", (_, confirm, names) => {
    const picks = parsePicks(formatPicks({ confirm: [4, 0] }));
    expect(confirmed(cellsOf(specOf(staged(confirm)), picks))).toEqual(names);
  });

  test("before the winners are known, any arm's cell can be named, and the question is of this stage", () => {
    const spec = specOf(
      `${staged(`from: { ${FROM} }, cells: { seed: 7 }`)}\ncompare: { metric: loss, goal: min }`,
    );
    expect(confirmed(possibleCells(spec))).toEqual([1, 2, 3].map((lr) => `lr=${lr},steps=10,seed=7`));
    expect(questionOf(spec).stage).toBe("confirm");
  });

  test.each([
    ["cells: { seed: [2, 3] }", /not fresh.*also uses `2`/],
    ["cells: { steps: 99 }", /has no fresh seeds/],
    ["cells: { seed: [3, 4] }", /at most 4 cells\.$/],
  ])("the plan of %s", (cells, said) => {
    expect(describeSearch(specOf(staged(`from: { ${FROM} }, ${cells}`)))).toMatch(said);
  });
});

test.each([
  [`${RUN}\ncells: { lr: { log: [1e-5, 1e-2] } }`, 4, /needs a number of points.*samples: 32/],
  [`${RUN}\ncells: { lr: [1, 2] }\nsamples: 4`, 5, /No parameter has a range/],
  [`${RUN}\ncells: { lr: { log: [0, 1] } }\nsamples: 4`, 4, /above 0/],
  [`${RUN}\ncells: { lr: { uniform: [2, 1] } }\nsamples: 4`, 4, /lowest value first/],
  [`${RUN}\ncells: { lr: { int: [1, 2.5] } }\nsamples: 2`, 4, /whole numbers/],
  [`${RUN}\ncells: { lr: { log: [1, 2, 3] } }\nsamples: 2`, 4, /lowest and the highest/],
  [`${RUN}\ncells: { lr: { log: [1, 2], int: [1, 2] } }\nsamples: 2`, 4, /one kind/],
  [`${RUN}\ncells: { lr: { loguniform: [1, 2] } }\nsamples: 2`, 4, /`log`, `uniform`, `int`/],
  [`${RUN}\ncells: { n: { int: [1, 3] } }\nsamples: 4`, 5, /only 3 different/],
  [`${RUN}\ncells: [{ n: { int: [1, 3] } }, { n: 2 }]\nsamples: 3`, 4, /`n=2` is drawn or listed twice/],
  [`${RUN}\ncells: { lr: { log: [1, 9] }, seed: [1, 2] }\nsamples: 6000`, 5, /over 10,000/],
  [`${RUN}\nprune: { metric: loss }`, 4, /`max` if higher/],
  [`${RUN}\ngpus_per_cell: 2\ncells_per_gpu: 2`, 5, /one GPU/],
  [`${RUN}\nreuse: [seven]`, 4, /by number/],
  ["steps: { run: { run: a, code: [../b] } }", 3, /repository's files/],
  ["steps:\n  a:\n    run: b $EPM_CELL_LR", 5, /No parameter/],
  [`${staged("cells: { lr: 1 }")}\nprune: { metric: loss, goal: min }`, 6, /Move it into a stage/],
  [`${RUN}\ncell_per_gpu: 2`, 4, /Did you mean `cells_per_gpu`/],
  [staged(`from: { ${FROM}, also: [{ lr: 1, step: 5 }] }`), 5, /`also` sets `step`.*`steps`/],
  [
    staged(`from: { ${FROM} }`, "cells: { lr: [1, 2] }, prune: { metric: loss, goal: max }"),
    5,
    /the other `goal`/,
  ],
  [`${staged(`from: { ${FROM} }`)}\ncompare: { metric: confirm.loss }`, 6, /Give it `goal: min` too/],
  [
    `${RUN}\ncells: { lr: [1, 2] }\nprune: { metric: loss, goal: max }\ncompare: { metric: loss, goal: min }`,
    6,
    /Give it `goal: max` too/,
  ],
  [staged("reads: [serach], cells: { lr: 1 }"), 5, /no earlier stage.*`search`/],
  [staged(`from: { ${FROM.replace("search", "confirm")} }`), 5, /no earlier stage/],
  [staged(`from: { ${FROM} }`, "cells: { rank: [1, 2] }"), 5, /EPM_CELL_LR/],
  [
    `${staged(`from: { ${FROM} }`)}\ncompare: { metric: loss, goal: min, baseline: { lr: 1 } }`,
    6,
    /list the baseline beside them/,
  ],
])("%s is refused", (yaml, line, advice) => {
  const { problems } = checked(yaml);
  expect(problems?.map((problem) => problem.line)).toEqual([line]);
  expect(`${problems[0].message} ${problems[0].fix}`).toMatch(advice);
});
