import { asked, type CommandRule } from "../requests/command-rule.ts";
import { moveTo, noteDeviation, wrongStatus } from "../step-context.ts";

export const overrideGate: CommandRule = {
  usage: "override-gate",
  when: "the gate said MODIFY or SKIP",
  effect: "Goes on to `planning`.",
  impact: "changes",
  offered: ({ status, gate }) => status === "gate-pending" && gate !== null,
  awaited: (wait) => (asked(wait, "override-gate") ? "usual" : "implied"),
  forms: () => [{ words: "override-gate" }],
  run: (context, _, origin) => {
    if (context.state.status !== "gate-pending" || !context.state.gate) return wrongStatus(context);
    noteDeviation(context, "gate", origin.comment, context.state.gate.word);
    moveTo(context, "planning");
    return null;
  },
};
