import { isInterruption } from "../../protocol/names.ts";
import { noteLook } from "../results/looks.ts";
import { emptyAttempt, emptyLoop, type Failure, type State } from "../state/state.ts";
import { block, moveTo, type StepContext } from "../step-context.ts";
import { hoursLeft } from "./budget.ts";
import { areDropped } from "./drops.ts";

/** The failure of one class that blocks. */
const FAILURE_LIMIT = 3;

/** What needs a person outranks a bug, which outranks what another try may cure. */
function gravity({ cause, class: failureClass }: Failure): number {
  if (isInterruption(cause)) return 0;
  return failureClass === "infra" ? 1 : failureClass === "code" ? 2 : 3;
}

/** The machines of a leg fail as one: the gravest failure is routed, once they have all ended. */
export function noteFailure({ attempt }: State, failure: Failure): void {
  const earlier = attempt.failure ?? failure;
  const isAboutCells = earlier.cells.length > 0 && failure.cells.length > 0;
  const cells = isAboutCells ? [...new Set([...earlier.cells, ...failure.cells])] : [];
  attempt.failure = { ...(gravity(failure) > gravity(earlier) ? failure : earlier), cells };
}

export function routeFailure(context: StepContext, failure: Failure): void {
  const { state } = context;
  const { cause } = failure;
  state.attempt = emptyAttempt();
  state.run.failedCells = failure.cells;
  if (
    (isInterruption(cause) && (cause !== "budget" || hoursLeft(state) > 0)) ||
    areDropped(state, failure.cells)
  ) {
    context.notices.push({ type: "run-continues", failure });
    return;
  }
  if (cause === "require") noteLook(state, failure.detail);
  if (cause === "cells-lost") state.run.course = "";
  if ((cause === "require" || cause === "reported") && failure.detail && state.cleared)
    state.run.missed = { stage: failure.detail, commit: state.cleared.commit };
  if (failure.class === "infra" || failure.class === "code") {
    const count = ++state.failures[failure.class];
    context.notices.push({ type: "run-failed", failure, count, limit: FAILURE_LIMIT });
    if (count < FAILURE_LIMIT) {
      if (failure.class === "infra") {
        if (failure.retryAt) state.run.retryAt = failure.retryAt;
        return;
      }
      state.loops["code-review"] = emptyLoop();
      moveTo(context, "implementing");
      return;
    }
  }
  block(context, { reason: "failure", from: "running", failure });
}

/** When the next job is due, if the run is waiting out a rate limit or an outage. */
export function retryAt({ status, run }: State, after: number): number | null {
  return status === "running" && run.retryAt !== undefined && run.retryAt > after ? run.retryAt : null;
}
