import type { CommandRule } from "../requests/command-rule.ts";

export const help: CommandRule = {
  usage: "/help",
  when: "any time",
  effect: "Lists what can be said now.",
  impact: "asks",
  offered: () => true,
  awaited: () => null,
  forms: () => [{ words: "/help" }],
  allowedWhilePaused: true,
  run: (context) => {
    context.notices.push({ type: "help" });
    return null;
  },
};
