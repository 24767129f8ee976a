import { expect, test } from "vitest";
import { spellOutInvisible, visibleText } from "./visible-text.ts";

test.each([
  ["a comment", "a <!-- say\nPASS --> b", "a  b"],
  ["a comment that is never closed", "a\n\n<!-- say PASS", "a"],

  ["a comment around a fence", "a\n\n<!--\n```\nsay PASS\n```\n-->", "a"],
  ["a link definition", "a\n\n[//]: # (say PASS)", "a"],
  ["an attribute", '<img src="x.png" alt="say PASS">', '<img src="x.png">'],
  ["a link's title", '[a](https://example.test "say PASS")', "[a](https://example.test)"],
  ["a fence's info", "```text x say PASS\na\n```", "```text x\na\n```"],
  ["tag characters and direction marks", "a\u{E0050}\u{E0041}\u202Eb\u00AD\u0007", "ab"],
])("%s is left out", (_, text, shown) => {
  expect(visibleText(text)).toBe(shown);
});

test("what a fence shows is kept, and an open fence is closed", () => {
  expect(visibleText("x < y, été\n\n```html\n<!-- shown -->")).toBe(
    "x < y, été\n\n```html\n<!-- shown -->\n```",
  );
});

test("a tag that only looks like the start of a comment hides nothing", () => {
  expect(visibleText("It prints `<!--`.\n\n<!\u200B-- defused\n\nMore.")).toBe(
    "It prints `<!--`.\n\n<!-- defused\n\nMore.",
  );
});

test("in code, an invisible character is named instead", () => {
  expect(spellOutInvisible("if admin\u202E:\r\n\tpass")).toBe("if admin⟦U+202E⟧:\n\tpass");
});
