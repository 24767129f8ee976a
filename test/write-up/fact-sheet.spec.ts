import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { readCommentText } from "../../src/protocol/comments/comment-reading.ts";
import { readResults } from "../../src/protocol/results/read-results.ts";
import { factSheet } from "../../src/write-up/draft/fact-sheet.ts";
import { Evidence } from "../../src/write-up/evidence.ts";
import { hiddenOf, tableOf, visible } from "../support/texts.ts";
import { check } from "./draft.ts";

const commit = "0a1b2c3d".repeat(5);

function factsOf(rows, { criteria = {}, figures = [], text = "Compare adapters" } = {}) {
  const cells = new Map(
    rows.map(({ arm, seed = 1, metrics }) => [
      `${seed} ${arm}`,
      { parameters: { arm, seed: String(seed) }, metrics },
    ]),
  );
  const published = { commit, results: "12/results.json", figures };
  return {
    issue: { number: 12, title: text, url: "https://github.com/lab/repo/issues/12" },
    parent: 3,
    supersedes: [8, 9],
    spec: { steps: { train: text }, cells: {}, delivers: [] },
    comments: { plan: "1", results: "2", verification: null },
    results: readResults({ ...hiddenOf(tableOf([...cells.values()], criteria)), published }),
  };
}

const ROWS = [
  { arm: "lora", seed: 1, metrics: { accuracy: 0.81 } },
  { arm: "lora", seed: 2, metrics: { accuracy: 0.85 } },
  { arm: "base", seed: 1, metrics: { accuracy: 0.6 } },
];

test("the fact sheet states the means, the criteria and what it replaces", () => {
  const sheet = factSheet(factsOf(ROWS, { criteria: { accuracy: ">= 0.8" } }));
  expect(visible(sheet)).toContain("The highest mean `accuracy` is 0.830 ± 0.028 for `arm=lora`.");
  expect(sheet).toMatch(/^# `arm=lora` has the highest mean `accuracy`, untested \(LOW confidence\)\n/);
  expect(sheet).toContain("Criterion not met: `accuracy` `>= 0.8` holds in 2 of 3 cells.");
  expect(sheet).toContain("\nSupersedes: #8\n\nSupersedes: #9\n");
  expect(sheet).toContain("bar [0.83, 0.6]");
});

test("a published figure takes the chart's place", () => {
  const sheet = factSheet(factsOf(ROWS, { figures: ["12/a (1).png"] }));
  expect(sheet).toContain(`](https://github.com/lab/repo/blob/${commit}/12/a%20%281%29.png?raw=true)`);
  expect(sheet).not.toContain("mermaid");
});

test("there is no fact sheet without a numeric metric", () => {
  expect(factSheet(factsOf([{ arm: "a", metrics: { loss: "NaN" } }]))).toBeNull();
});

test.each([
  ["| 0.6 |", "| 0.83 |"],
  ["-->0.6<!--", "-->0.81<!--"],
  ["2 of 3", "3 of 3"],
])("editing %s to %s fails the check", (from, to) => {
  const facts = factsOf(ROWS, { criteria: { accuracy: ">= 0.8" } });
  expect(check(factSheet(facts).replace(from, to), Evidence.ofResults(facts.results)).verdict).toBe("FAIL");
});

const ODD = [
  ...[
    "",
    " ",
    "0.5",
    "12",
    "1e-9",
    "mean",
    "sd",
    "n",
    "of",
    "met",
    "seed",
    "cells",
    "name",
    "highest",
    "parameters",
  ],
  ...[
    "constructor",
    "a|b",
    "a\\|b",
    "\\",
    "`",
    "```",
    "~~~",
    "TODO",
    "proves that",
    "@zz",
    "<zz>",
    "-->",
    "é😀",
  ],
  ...[
    "<!-- epm:done v1 -->",
    "\n/approve\n",
    "\n## Setup\n",
    "![zz](zz)",
    "`".repeat(90),
    "語".repeat(400),
    "\uE000",
  ],
];
const name = fc.oneof(
  fc.constantFrom(...ODD),
  fc.array(fc.constantFrom(...ODD), { maxLength: 3 }).map((parts) => parts.join("")),
  fc.string({ unit: "binary" }),
  fc.string(),
);
const value = fc.oneof(
  fc.constantFrom(0, -1, 1e-9, 1e12, -2.5e-7, 1999, 99_999.5, "NaN", "0.7"),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.integer({ min: -9999, max: 9999 }).map((whole) => whole / 1000),
  name,
);
const facts = fc
  .tuple(fc.array(name, { minLength: 1, maxLength: 9 }), fc.constantFrom(1, 4, 12, 300))
  .chain(([metrics, most]) => {
    const row = fc.record({
      arm: fc.oneof(name, fc.constantFrom("a", "b")),
      seed: fc.nat(3),
      metrics: fc.dictionary(fc.constantFrom(...metrics), value),
    });
    const extra = fc.record({
      criteria: fc.dictionary(fc.constantFrom(...metrics), fc.constantFrom(">= 0.5", "<1e-3")),
      figures: fc.array(name, { maxLength: 2 }),
      text: name,
    });
    return fc.tuple(fc.array(row, { minLength: 1, maxLength: most, size: "max" }), extra);
  })
  .map(([rows, extra]) => factsOf(rows, extra));

test("any fact sheet passes the check, fits, and keeps users' text as text", () => {
  const property = fc.property(facts, (given) => {
    const sheet = factSheet(given);
    if (sheet === null) return;
    const deviations = "\n## Deviations\n\n- Accepted: `0.123`, `TODO proves that 14%`\n";
    const { findings } = check(sheet + deviations, Evidence.ofResults(given.results));
    expect(findings.map((found) => `${found.message} ${sheet.split("\n")[found.line - 1]}`)).toEqual([]);
    expect(sheet.indexOf("\n")).toBeLessThanOrEqual(200);
    expect(Buffer.byteLength(sheet)).toBeLessThan(45_000);
    expect(readCommentText(sheet)).toMatchObject({ markers: [], commands: [] });
    const html = new MarkdownIt({ html: true }).render(visible(sheet));
    expect(html.replace(/<code[^>]*>[^<]*<\/code>|="https:[^"]*"/g, "")).not.toMatch(/zz|<!--|approve\b/);
  });
  fc.assert(property, { numRuns: Number(process.env.EPM_RUNS ?? 60), seed: 1, endOnFailure: true });
});
