import { expect, test } from "vitest";
import { followFindings, readFindings, readRulings } from "./findings.ts";

const line = (id, severity = "blocker") => `- **${severity}** \`${id}\` at \`a.py:1\`: The mask is wrong`;
const round = (...lines) => ({
  raised: readFindings(lines.join("\n")),
  rulings: readRulings(lines.join("\n")),
});

test("a finding has a severity, a place and an id, and one in a quote or fence is text", () => {
  const review = `${line("Mask_Shift")}\n\n> ${line("quoted")}\n\n\`\`\`\n${line("fenced")}\n\`\`\``;
  expect(readFindings(review)).toEqual([
    { id: "mask-shift", severity: "blocker", place: "a.py:1", title: "The mask is wrong" },
  ]);
});

test("an id that is only a number is replaced by the title", () => {
  expect(readFindings(line("F1"))[0].id).toBe("the-mask-is-wrong");
});

test("ids are followed through the rounds", () => {
  const histories = followFindings([
    round(line("stays"), line("goes"), line("comes-back"), line("wrong"), "- **dismissed** `wrong`: no"),
    round(line("stays", "minor"), line("stays")),
    round(line("stays"), line("comes-back"), line("fresh"), "- **downgraded** `fresh`: small"),
  ]);
  expect(histories.map(({ id, standing, rounds, severity }) => [id, standing, rounds, severity])).toEqual([
    ["stays", "returning", [1, 2, 3], "blocker"],
    ["comes-back", "returning", [1, 3], "blocker"],
    ["fresh", "open", [3], "minor"],
    ["goes", "fixed", [1], "blocker"],
    ["wrong", "dismissed", [1], "blocker"],
  ]);
});
