import { expect, test } from "vitest";
import { cellName, combinationsOf } from "./cells.ts";
import { findSpec } from "./find-spec.ts";

const BASE = "gpu_hours: 1\nsteps: { run: a }\n";
const front = (yaml) => `---\n${yaml}\n---\nText`;

test("front matter and a fenced block are the same spec", () => {
  const { spec } = findSpec(front(BASE)).value;
  expect(findSpec(`Text\n\n~~~yaml epm\n${BASE}~~~`).value.spec).toEqual(spec);
  expect(findSpec(`\uFEFF\r\n${front(BASE).replaceAll("\n", "\r\n")}`).value.spec).toEqual(spec);
});

test.each([
  "Just text",
  "---\nProse under a rule.",
  front("title: Notes"),
  `\`\`\`yaml\n${BASE}\`\`\``,
  `> \`\`\`yaml epm\n> ${BASE}`,
])("%j has no spec", (body) => expect(findSpec(body)).toBeNull());

test("a product expands in order, and values stay as typed", () => {
  const { spec } = findSpec(front(`${BASE}ref: 0123456\ncells: { lr: [1e-4, 3.10], seed: 007 }`)).value;
  expect(spec.ref).toBe("0123456");
  expect(combinationsOf(spec.cells).map(cellName)).toEqual(["lr=1e-4,seed=007", "lr=3.10,seed=007"]);
});

test.each([
  ["cells: { seed: [] }", "cells.seed", /at least one/],
  ["cells: { seed: [1, 1] }", "cells.seed", /twice/],
  ["cells: { seed: [[1]] }", "cells.seed.0", /word or a number/],
  ["cells: { 'a b': [1] }", "cells.a b", /Start the name with a letter/],
  ["cells: { a-b: 1, A_B: 2 }", "cells", /same `EPM_CELL/],
  ["setup: uv\u00A0sync", undefined, /no-break space/],
  ["cells: 4", "cells", /Write a product/],
  ["delivers: [../secret]", "delivers.0", /inside/],
  ["delivers: [*.png]", undefined, /quotes around/],
  ["ref: main~3", "ref", /Name a branch/],
  ["ref: refs/pull/4/head", "ref", /Name a branch/],
  ["GPUS_PER_CELL: 2", "GPUS_PER_CELL", /Did you mean `gpus_per_cell`/],
  ["gpu_hours: 2", undefined, /Keep one/],
  ["setup: !!js/function x", undefined, /Remove the `!tag`/],
  ["cells: &a { b: *a }", undefined, /alias/],
])("%j is refused at its line", (line, key, advice) => {
  const [problem] = findSpec(front(BASE + line)).problems;
  expect([problem.line, problem.key]).toEqual([4, key]);
  expect(`${problem.message} ${problem.fix}`).toMatch(advice);
});

test("two specs and unclosed front matter are refused", () => {
  expect(findSpec(`${front(BASE)}\n\n\`\`\`yaml epm\n${BASE}\`\`\``).problems[0].message).toContain("second");
  expect(findSpec(`---\n${BASE}`).problems[0].message).toContain("never closed");
});
