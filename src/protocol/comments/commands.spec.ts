import { expect, test } from "vitest";
import { parseCommands } from "./commands.ts";

const read = (text) => parseCommands(text).map(({ name, args }) => `${name} ${args}`.trim());

test.each([
  "approve",
  "  Approved.\r\n",
  "**APPROVE**!",
  "`approve`",
  "/approve",
  "`approve`\n\nSent from my phone",
  "approve \r\n\r\nThanks for the plan.",
  "> Comment `approve`\n\napprove",
  "approve\n-- \nSent from a phone\n/abort",
  "approve\n\nOn Monday, the bot wrote:\n> /abort",
  "Thanks.\n/approve",
])("%j approves", (text) => {
  expect(read(text)).toEqual(["approve"]);
});

test.each([
  "approve once the seeds are fixed",
  "approve?",
  "Approved: no",
  "I do not approve",
  "Thanks.\napprove",
  "> approve",
  "- approve",
  "```\napprove\n```",
  "`approve` is the word\nto use",
  "<!--\n/approve\n-->",
  "<!-- epm:progress -->\n/approve",
  "Thanks\n\nOn Monday at noon, someone <\na@b.example> wrote:\n\n/approve",
  "Thanks\n\nFrom: epm\nSent: Monday\n\n/abort",
  "-----Original Message-----\n\n/abort",
  "ready",
  "abort the idea of three seeds",
  "/usr/bin/python3 crashed",
  "override-round",
])("%j does nothing", (text) => {
  expect(read(text)).toEqual([]);
});

test.each([
  ["approve b", ["approve b"]],
  ["Re-run", ["retry"]],
  ["retry all", ["retry all"]],
  ["Override-Round-4.", ["override-round-4"]],
  ["revise: use 3 seeds", ["revise use 3 seeds"]],
  ["/abort wrong data", ["abort wrong data"]],
  ["/ready feature/x\n/review pass", ["ready feature/x", "review pass"]],
])("%j is %j", (text, expected) => {
  expect(read(text)).toEqual(expected);
});
