import { expect, test } from "vitest";
import { withSpec } from "./spec-file.ts";

const OLD = "gpu_hours: 1\nsteps: { a: old }";
const source = "gpu_hours: 2\nsteps: { a: new }";
const NEW = `\`\`\`yaml epm\n${source}\n\`\`\``;

test.for([
  ["front matter", `---\n${OLD}\n\n---\nWhy?`, `${NEW}\nWhy?`],
  ["a fence, with Windows line ends", `Why?\r\n~~~yaml epm\r\n${OLD}\r\n~~~\r\nSo.`, `Why?\n${NEW}\nSo.`],
  ["front matter under a title", `# Title\n---\n${OLD}\n---\nWhy?`, `# Title\n${NEW}\nWhy?`],
  [
    "a form's field",
    `### Run spec\n\n\`\`\`yaml\n${OLD}\n\`\`\`\n\n### More`,
    `### Run spec\n\n${NEW}\n\n### More`,
  ],
  ["no spec", "Why?", `Why?\n${NEW}`],
])("a new spec takes the place of %s", ([, before, after]) => {
  expect(withSpec(before, { source, body: NEW })).toBe(after);
});

test("a file with words of its own is the issue's whole text", () => {
  expect(withSpec(`---\n${OLD}\n---\nWhy?`, { source, body: `${NEW}\nBecause.` })).toBe(`${NEW}\nBecause.`);
});
