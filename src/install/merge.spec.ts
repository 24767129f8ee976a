import { expect, test } from "vitest";
import { mergeYaml } from "./merge.ts";

const BASE = "a: 1|b:|  c: 2|d: 3";

test.each([
  ["edits far apart", "a: 9|b:|  c: 2|d: 3", "a: 1|b:|  c: 2|d: 8", "a: 9|b:|  c: 2|d: 8"],
  [
    "a line above a changed one",
    "a: 1|b:|  c: 2|  e: 4|d: 3",
    "a: 1|b:|  c: 2|d: 8",
    "a: 1|b:|  c: 2|  e: 4|d: 8",
  ],
  [
    "two additions at one place, each at its own depth",
    "a: 1|b:|  c: 2|f:|  g: 5|d: 3",
    "a: 1|b:|  c: 2|  e: 4|d: 3",
    "a: 1|b:|  c: 2|  e: 4|f:|  g: 5|d: 3",
  ],
  ["one edit made by both", "a: 9|b:|  c: 2|d: 3", "a: 9|b:|  c: 2|d: 8", "a: 9|b:|  c: 2|d: 8"],
  ["two changes of one line", "a: 9|b:|  c: 2|d: 3", "a: 8|b:|  c: 2|d: 3", null],
  ["a change of a line that is gone", "a: 9|b:|  c: 2|d: 3", "b:|  c: 2|d: 3", null],
  ["an addition inside what is gone", "a: 1|b:|  e: 4|  c: 2|d: 3", "a: 1|d: 3", null],
  [
    "an addition that a new block would take over",
    "a: 1|b:|  c: 2|  e: 4|d: 3",
    "a: 1|b:|  c: 7|f:|  g: 5|d: 3",
    null,
  ],
  [
    "an addition below a new comment",
    "a: 1|b:|  c: 2|  e: 4|d: 3",
    "a: 1|b:|  c: 7||# Why.|d: 3",
    "a: 1|b:|  c: 7||# Why.|  e: 4|d: 3",
  ],
  ["one key added by both", `${BASE}|e: 4`, `${BASE}|e: 5`, null],
])("%s", (_, ours, theirs, merged) => {
  const file = (lines) => lines && `${lines.replaceAll("|", "\n")}\n`;
  expect(mergeYaml(file(BASE), file(ours), file(theirs))).toBe(file(merged));
});

test("an addition to the end of a block that is gone does not join the block above", () => {
  const above = "a:\n  b: 1\n";
  const base = `${above}c:\n  d: 2\n`;
  expect(mergeYaml(base, `${base}  secret: 3\n`, above)).toBeNull();
});
