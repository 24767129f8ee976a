import { agentOf } from "../../config/roles.ts";
import { hasUncheckedEdit } from "../publishing/draft-text.ts";
import { asked, type CommandRule } from "../requests/command-rule.ts";
import { moveTo, wrongStatus } from "../step-context.ts";

export const promote: CommandRule = {
  usage: "promote",
  when: "`awaiting-promotion`",
  effect: "Publishes the clean result, and ends the issue at `done-experiment`.",
  impact: "changes",
  offered: ({ status }) => status === "awaiting-promotion",
  awaited: (wait) => (asked(wait, "promote") ? "usual" : "implied"),
  forms: () => [{ words: "promote" }],
  run: (context) => {
    if (context.state.status !== "awaiting-promotion") return wrongStatus(context);
    if (hasUncheckedEdit(context)) return { code: "no-final-review" };
    context.state.agents.owesProposals = agentOf(context.policy.config.roles, "follow-ups") !== null;
    moveTo(context, "done-experiment");
    return null;
  },
};
