import type { Command } from "../../protocol/comments/commands.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { blockOf, type CommandRule } from "../requests/command-rule.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

export const overrideRound: CommandRule = {
  usage: "override-round-N",
  when: "blocked at a review cap",
  effect: "Grants round N, which must be the next one.",
  impact: "changes",
  offered: ({ block }) => block?.reason === "cap",
  awaited: (wait) => (blockOf(wait) ? "usual" : "implied"),
  forms: ({ block }) => (block?.reason === "cap" ? [{ words: `override-round-${block.nextRound}` }] : []),
  run,
};

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const blocked = context.state.block;
  if (blocked?.reason !== "cap") return wrongStatus(context);
  if (command.name !== `override-round-${blocked.nextRound}`)
    return { code: "wrong-round", nextRound: blocked.nextRound };
  context.state.loops[blocked.loop].granted = blocked.nextRound;
  noteDeviation(context, "override", origin.comment, `round ${blocked.nextRound} of ${blocked.loop}`);
  // The built-in planner may have been turned away by the cap.
  if (blocked.loop === "plan") context.state.plannedFrom = null;
  moveTo(context, blocked.from);
  return null;
}
