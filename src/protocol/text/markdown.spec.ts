import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut } from "./markdown.ts";

const PIECES = [
  ...["a", "B", "/", "@", "1", "12", ".", ")", "é", " ", "\t", "\0", "\u2028", "\n", "\n", "\n\n", "\r\n"],
  ...["\na", "\na", "`", "```", "<!--", "-->", "<pre", "|", "-", ">", "#", "=", ":", "[x]: y"],
];

test("plain paragraphs are laid out as the parser would, which a heading above them calls for", () => {
  const texts = fc
    .array(fc.constantFrom(...PIECES), { maxLength: 12 })
    .map((pieces) => `a${pieces.join("")}`);
  fc.assert(
    fc.property(texts, (text) => {
      expect(layOut(text).lines).toEqual(layOut(`# Heading\n\n${text}`).lines.slice(2));
    }),
    { seed: 1, numRuns: 3_000 },
  );
});
