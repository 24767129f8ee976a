import type { Command } from "../../protocol/comments/commands.ts";
import type { LoopName } from "../../protocol/names.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { acceptDraftAsItStands } from "../publishing/draft-text.ts";
import { asked, blockOf, type CommandRule } from "../requests/command-rule.ts";
import { LOOPS } from "../reviews/review-loop.ts";
import type { State } from "../state/state.ts";
import { effectiveStatus, isDraftCurrent, stoppedBy } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";

export const accept: CommandRule = {
  usage: "accept: reason",
  when: "blocked at a review cap, at a missed `require` or by a blocker; after a failed final review",
  effect: "Goes on anyway. The reason and the open findings go into the clean result.",
  impact: "changes",
  offered: canAccept,
  awaited: (wait) => {
    const reason = blockOf(wait)?.reason;
    if (reason === "failure") return "usual";
    return reason === "cap" || asked(wait, "revise-write-up") ? "alternative" : "implied";
  },
  forms: () => [{ words: "accept", takes: "reason", needsColon: true }],
  run,
};

/** The loop whose failed round `accept` would pass: one at its cap, or a final review that has just failed. */
function acceptableLoop(state: State): LoopName | null {
  if (state.block) return state.block.reason === "cap" ? state.block.loop : null;
  const { past } = state.loops["final-review"];
  const awaitsRevision =
    state.status === "interpreting" && !state.loops.interpretation.current && !state.revision;
  return awaitsRevision && isDraftCurrent(state) && past.at(-1)?.outcome === "fail" ? "final-review" : null;
}

export function canAccept(state: State): boolean {
  return (
    acceptableLoop(state) !== null || state.block?.reason === "blocker" || stoppedBy(state) === "require"
  );
}

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  const loop = acceptableLoop(state);
  if (!canAccept(state)) return wrongStatus(context);
  if (loop === "plan" && !state.plan) return { code: "no-plan" };
  const reason = `${command.args} ${command.below ?? ""}`.trim();
  if (!reason) return { code: "bad-arguments", usage: "`accept: why this is good enough`" };
  const round = loop && state.loops[loop].past.pop();
  const open = round?.verdicts
    .filter(({ passed }) => !passed)
    .map(({ role, findings }) => `${role}: ${findings}`);
  const missed = stoppedBy(state) === "require" ? state.run.missed : null;
  const findings = missed ? `the stage ${missed.stage} missed what it requires` : open?.join(" ");
  noteDeviation(context, "accepted", origin.comment, reason, findings);
  if (missed) Object.assign(state.run, { missed: null, waived: [...state.run.waived, missed.stage] });
  if (loop === "final-review") acceptDraftAsItStands(context);
  if (loop && round) state.loops[loop] = { ...state.loops[loop], current: round, accepted: true };
  moveTo(context, loop ? LOOPS[loop].judging : effectiveStatus(state));
  return null;
}
