import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DEFAULT_BANNED_PHRASES } from "../config/banned-phrases.ts";
import { ROLES } from "../config/roles.ts";
import { findSpec } from "../protocol/spec/find-spec.ts";
import { layOut } from "../protocol/text/markdown.ts";
import { checkResult } from "../write-up/check.ts";
import { promptNames, readPrompt } from "./prompts.ts";
import { SPEC_EXAMPLE } from "./sections.ts";

const builtin = (name) => readPrompt(readFileSync(`action/prompts/${name}.md`, "utf8")).value;
const BASE = { text: "Review.", brief: ["diff"], web: false };

test("every role but the test verdict has a prompt with a brief, and no prompt is left over", () => {
  const names = Object.keys(ROLES).flatMap((role) => (role === "test-verdict" ? [] : promptNames(role)[0]));
  expect(readdirSync("action/prompts").sort()).toEqual(
    [...names, "ground-rules"].map((name) => `${name}.md`).sort(),
  );
  for (const name of names) expect(builtin(name).brief).not.toEqual([]);
});

test("the shape that the analyzer is shown passes the result check", () => {
  const [{ content }] = layOut(builtin("interpretation").text).fences;
  const body = content.replace(/\(an address.*\)/, `(https://github.test/a/b/blob/${"c".repeat(40)}/a.png)`);
  const options = { bannedPhrases: DEFAULT_BANNED_PHRASES };
  expect(checkResult(`# A claim (LOW confidence)\n${body}`, undefined, options).findings).toEqual([]);
});

test("the spec that the planner is shown is valid", () => {
  expect(findSpec(`---\n${SPEC_EXAMPLE}\n---`).ok).toBe(true);
});

test.each([
  ["Mine.", { ...BASE, text: "Mine." }],
  ["---\r\nextend: true\r\n---\r\nMine.", { ...BASE, text: "Review.\n\nMine." }],
  ["---\nbrief: [plan]\nweb: true\n---", { text: "Review.", brief: ["plan"], web: true }],
])("an override keeps what it does not replace: %j", (file, prompt) => {
  expect(readPrompt(file, BASE).value).toEqual(prompt);
});

test.each([
  ["---\nweb: true\nbrief: [dif]\n---\nx", 3, "`diff`"],
  ["---\nextends: true\n---\nx", 2, "Did you mean `extend`?"],
  ["---js\nprocess.exit()\n---\nx", 1, "exactly `---`"],
])("a mistake in %j names its line and the fix", (file, line, fix) => {
  expect(readPrompt(file, BASE).problems).toEqual([
    expect.objectContaining({ line, fix: expect.stringContaining(fix) }),
  ]);
});
