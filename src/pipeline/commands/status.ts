import type { CommandRule } from "../requests/command-rule.ts";

export const status: CommandRule = {
  usage: "/status",
  when: "any time",
  effect: "Refreshes the card, and says whose turn it is.",
  impact: "asks",
  offered: () => true,
  awaited: () => null,
  forms: () => [{ words: "/status" }],
  allowedWhilePaused: true,
  // Every answer refreshes the card and ends with the next steps.
  run: () => null,
};
