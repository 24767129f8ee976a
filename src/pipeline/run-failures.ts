import { emptyAttempt, emptyLoop, type Failure } from "./state.ts";
import { block, moveTo, type Turn } from "./turn.ts";

/** The failure of one class that blocks. */
export const FAILURE_LIMIT = 3;

export function routeFailure(turn: Turn, failure: Failure): void {
  const { state } = turn;
  state.attempt = emptyAttempt();
  if (failure.class === "infra" || failure.class === "code") {
    const count = ++state.failures[failure.class];
    turn.notices.push({ type: "run-failed", failure, count, limit: FAILURE_LIMIT });
    if (count < FAILURE_LIMIT) {
      if (failure.class === "infra") return;
      state.loops["code-review"] = emptyLoop();
      moveTo(turn, "implementing");
      return;
    }
  }
  block(turn, { reason: "failure", from: "running", failure });
}
