import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { copyOfLog, LOG_CAP, newPartOf } from "./stored-log.ts";

const folder = mkdtempSync(join(tmpdir(), "epm-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

const SECRET = "QWERTYUIOPASDFGHJKL";

function copy(text, { from = 0, isGrowing = false } = {}) {
  writeFileSync(join(folder, "log"), text);
  return copyOfLog(join(folder, "log"), from, (part) => part.replaceAll(SECRET, "***"), isGrowing);
}

const numbered = (lines) =>
  Array.from({ length: lines }, (_, at) => `${String(at).padStart(999, ".")}\n`).join("");

test.for([
  { what: "an empty log", text: "", kept: "" },
  { what: "blank lines and a last one without its end", text: "a\n\nb", kept: "a\n\nb" },
  { what: "a secret that a colour splits", text: "QWERTY\x1b[1mUIOPASDFGHJKL\n", kept: "***\n" },
  { what: "half a line of a running cell", text: "a\nQWERTY", isGrowing: true, kept: "a\n" },
  { what: "an earlier attempt's lines", text: "old\nnew\n", from: 4, kept: "new\n" },
])("$what", ({ text, kept, ...options }) => {
  expect(copy(text, options)).toMatchObject({ text: kept, isCut: false });
});

test("a log past the cap keeps whole lines of its start and its end, and says so between them", () => {
  expect(copy(numbered(10_000)).isCut).toBe(false);
  const { text, written } = copy(numbered(12_000));
  const lines = text.trimEnd().split("\n");
  expect([written, lines[0].slice(-2), lines.at(-1).slice(-5)]).toEqual([12e6, ".0", "11999"]);
  expect(lines.filter(({ length }) => length !== 999)).toEqual([expect.stringContaining("wrote 12")]);
  expect(text.length).toBeGreaterThan(9.9e6);
  expect(text.length).toBeLessThan(10e6);
});

test("no part of a secret is left at a cut, even in one endless line", () => {
  const text = `${"x".repeat(LOG_CAP.start - 9)}${SECRET}${"x".repeat(99)}${SECRET}${"x".repeat(LOG_CAP.end - 9)}`;
  expect(copy(text).text).not.toMatch(/QWE|JKL/);
});

test.for([
  [10, 20],
  [9_000, 11_000],
  [11_000, 12_000],
])("a follower that has %i lines gets each later one once", ([had, now]) => {
  const added = newPartOf(copy(numbered(now)).text, copy(numbered(had)).text);
  expect(added === numbered(now).slice(had * 1_000)).toBe(true);
});

test("a follower that has fallen behind the cut is told so", () => {
  expect(newPartOf(copy(numbered(13_000)).text, numbered(3_000)).slice(0, 30)).toContain(
    "[epm: the steps wrote",
  );
});
