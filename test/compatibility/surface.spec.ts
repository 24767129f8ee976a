import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { releasedText, releases } from "./releases.ts";
import { SAMPLES, unusedKeys } from "./samples.ts";
import { breaksOf, currentSurface, factsIn, SNAPSHOT } from "./surface/surface.ts";

let current = [];
beforeAll(async () => {
  current = await currentSurface();
});

test.each(releases())("a program written against %s still works", (version) => {
  const breaks = breaksOf(factsIn(releasedText(version, "surface.txt")), current);
  const advice = `This breaks release ${version}. Keep the old beside the new: see docs/reference/compatibility.md`;
  expect(breaks, advice).toEqual([]);
});

test("the snapshot shows the surface as it is", () => {
  const listed = factsIn(readFileSync(SNAPSHOT, "utf8"));
  const changes = [
    ...current.filter((fact) => !listed.includes(fact)).map((fact) => `new: ${fact}`),
    ...listed.filter((fact) => !current.includes(fact)).map((fact) => `gone: ${fact}`),
  ];
  expect(changes, `${SNAPSHOT} is out of date. Run \`npm run surface\``).toEqual([]);
});

test("the samples that a release stores use every key", () => {
  expect(unusedKeys(), `Use these keys in ${SAMPLES}`).toEqual([]);
});

test.each([
  ["a flag that is gone", ["cli a"], ["no longer: cli a takes --x"]],
  [
    "a flag that is now required",
    ["cli a", "cli a takes --x", "cli a requires --x"],
    ["newly: cli a requires --x"],
  ],
  ["a new command that requires one", ["cli a", "cli a takes --x", "cli ab requires --x"], []],
])("%s is told from an addition", (_, now, breaks) => {
  expect(breaksOf(["cli a", "cli a takes --x", "cli a requires --y"], now)).toEqual(breaks);
});
