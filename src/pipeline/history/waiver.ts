import type { Status } from "../../protocol/names.ts";
import { restartCounts } from "../plans/approval.ts";
import { shelveWriteUp } from "../reviews/review-loop.ts";
import { emptyAttempt } from "../state/state.ts";
import { isExperiment } from "../state/state-queries.ts";
import { STATUS_TABLE } from "../status-table.ts";
import { moveTo, type Turn } from "../step-context.ts";

/**
 * Passes the present status without its condition, or jumps to `to`. Nothing on an issue becomes
 * this event: it is how replay follows a history that went past a guard. It approves and clears
 * nothing, so no job could start from it.
 */
export function waive(turn: Turn, to?: Status): void {
  const { state } = turn;
  const afterCode = isExperiment(state) ? "running" : "testing";
  if (state.block?.reason === "cap") state.loops[state.block.loop].granted = state.block.nextRound;
  if (state.block?.reason === "upload") state.attempt.verification = null;
  if (to === "running") {
    state.attempt = emptyAttempt();
    shelveWriteUp(state);
  }
  const target = to ?? state.block?.from;
  if (target) {
    moveTo(turn, target);
  } else if (state.status === "implementing" || state.status === "code-reviewing") {
    moveTo(turn, afterCode);
  } else if (state.status === "plan-pending" || (state.status === "planning" && !state.plan)) {
    restartCounts(state);
    moveTo(turn, "approved");
  } else {
    moveTo(turn, STATUS_TABLE[state.status].next[0] ?? state.status);
  }
}
