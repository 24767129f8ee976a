import type { Status } from "../../protocol/names.ts";
import { restartCounts } from "../plans/approval.ts";
import { shelveWriteUp } from "../reviews/review-loop.ts";
import { emptyAttempt } from "../state/state.ts";
import { isExperiment } from "../state/state-queries.ts";
import { STATUS_TABLE } from "../status-table.ts";
import { moveTo, type StepContext } from "../step-context.ts";

/**
 * Passes the present status without its condition, or jumps to `to`. Nothing on an issue becomes
 * this event: it is how replay follows a history that went past a guard. It approves and clears
 * nothing, so no job could start from it.
 */
export function waive(context: StepContext, to?: Status): void {
  const { state } = context;
  const afterCode = isExperiment(state) ? "running" : "testing";
  if (state.block?.reason === "cap") state.loops[state.block.loop].granted = state.block.nextRound;
  if (state.block?.reason === "upload") state.attempt.verification = null;
  if (to === "running") {
    state.attempt = emptyAttempt();
    shelveWriteUp(state);
  }
  const target = to ?? state.block?.from;
  if (target) {
    moveTo(context, target);
  } else if (state.status === "implementing" || state.status === "code-reviewing") {
    moveTo(context, afterCode);
  } else if (state.status === "plan-pending" || (state.status === "planning" && !state.plan)) {
    restartCounts(state);
    moveTo(context, "approved");
  } else {
    moveTo(context, STATUS_TABLE[state.status].next[0] ?? state.status);
  }
}
