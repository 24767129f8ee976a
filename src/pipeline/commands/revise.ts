import type { Command } from "../../protocol/comments/commands.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { reopenPlanning } from "../plans/plans.ts";
import { blockOf, type CommandRule } from "../requests/command-rule.ts";
import { withdraw } from "../reviews/review-loop.ts";
import { WRITE_UP_STAGES } from "../reviews/submissions.ts";
import type { State } from "../state/state.ts";
import { effectiveStatus, liveJob, stoppedBy } from "../state/state-queries.ts";
import { moveTo, type StepContext, wrongStatus } from "../step-context.ts";

export const revise: CommandRule = {
  usage: "revise: notes",
  when: "`plan-pending`, `awaiting-promotion`, `blocked`",
  effect: "Sends the plan or the write-up back, with the notes.",
  impact: "changes",
  offered: canRevise,
  awaited: (wait) => {
    const cause = blockOf(wait) && stoppedBy(wait.state);
    return cause === "no-capacity" || cause === "rental-refused" ? "alternative" : "implied";
  },
  forms: () => [{ words: "revise", takes: "notes", needsColon: true }],
  run,
};

function canRevise(state: State): boolean {
  const hasPlanned = !["proposed", "gate-pending"].includes(effectiveStatus(state));
  return hasPlanned && ["plan-pending", "awaiting-promotion", "blocked"].includes(state.status);
}

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  if (!canRevise(state)) return wrongStatus(context);
  const notes = `${command.args} ${command.below ?? ""}`.trim();
  if (!notes) return { code: "bad-arguments", usage: "`revise: what should change`" };
  const target = WRITE_UP_STAGES.includes(effectiveStatus(state)) ? "interpreting" : "planning";
  if (state.block?.reason === "cap" && state.block.from === target)
    return { code: "past-cap", nextRound: state.block.nextRound };
  if (liveJob(state)) return { code: "job-running" };
  if (target === "planning") {
    reopenPlanning(context);
    // The built-in planner would only write the same plan again.
    state.plannedFrom = state.text.specDigest;
  } else {
    moveTo(context, target);
    for (const loop of ["interpretation", "final-review"] as const) withdraw(context, loop);
  }
  state.revision = { comment: origin.comment, notes: shorten(notes, 600) };
  return null;
}
