import type { Command } from "../../protocol/comments/commands.ts";
import { isFinal } from "../../protocol/names.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { type Awaited, asked, blockOf, type CommandRule, type Wait } from "../requests/command-rule.ts";
import { dispensableJudges, judgingLoop, openRound, shelveWriteUp } from "../reviews/review-loop.ts";
import { hoursLeft } from "../runs/budget.ts";
import { followsBug } from "../runs/drops.ts";
import { redoMissedStage, startAfresh } from "../runs/jobs.ts";
import { emptyAttempt, type State } from "../state/state.ts";
import { isDraftCurrent, liveJob, specToRun, stoppedBy } from "../state/state-queries.ts";
import { moveTo, type StepContext, wrongStatus } from "../step-context.ts";

export const retry: CommandRule = {
  usage: "retry [all]",
  when: "blocked other than at a cap, or waiting on a role or a fix",
  effect: "Makes one more attempt. With `all`, verified cells run again too.",
  impact: "changes",
  offered: (state) =>
    state.block
      ? state.block.reason !== "cap"
      : state.held !== null ||
        state.agents.leave === "needed" ||
        judgingLoop(state) !== undefined ||
        awaitsFix(state) ||
        (state.status === "running" && state.run.retryAt !== undefined),
  awaited,
  forms: () => [{ words: "retry", takes: "all", isTextOptional: true }],
  allowedOnHold: () => true,
  run,
};

function awaited(wait: Wait): Awaited | null {
  const { state, actions } = wait;
  const reason = blockOf(wait)?.reason;
  const liftsBlock = reason !== undefined && reason !== "too-many-jobs" && stoppedBy(state) !== "budget";
  const hasAgentFailed = actions.some((action) => action.do === "agent" && action.afterFailure === "block");
  if (liftsBlock || hasAgentFailed || asked(wait, "lift-hold", "allow-agents")) return "usual";
  const isWaitingOut = state.run.retryAt !== undefined && asked(wait, "wait-for-old-run");
  if (isWaitingOut || (asked(wait, "implement") && canRunAgain(state))) return "alternative";
  if (actions.some((action) => action.do === "judge" && action.dispensable)) return "alternative";
  return state.block ? "implied" : null;
}

function run(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  if (state.held) {
    if (origin.at < state.held) return { code: "history-damaged" };
    state.held = null;
    context.notices.push({ type: "released" });
    return null;
  }
  const redoesAll = command.args.toLowerCase() === "all";
  // While a fix is written or reviewed, the issue is not blocked.
  if (redoesAll && awaitsFix(state)) {
    startAfresh(state);
    context.notices.push({ type: "started-afresh" });
    return null;
  }
  if (!state.block && (canRunAgain(state) || (state.status === "running" && state.run.retryAt))) {
    if (state.closed) return { code: "closed" };
    delete state.run.retryAt;
    redoMissedStage(state);
    moveTo(context, "running");
    return null;
  }
  delete state.run.retryAt;
  if (!state.block) return askAgain(context) ?? forgetAgentFailures(state);
  if (state.block.reason === "cap") return { code: "past-cap", nextRound: state.block.nextRound };
  if (state.closed) return { code: "closed" };
  const { from, reason } = state.block;
  if (redoesAll && liveJob(state)) return { code: "job-running" };
  if (stoppedBy(state) === "budget" && hoursLeft(state) === 0) return { code: "over-budget" };
  redoMissedStage(state);
  if (redoesAll) startAfresh(state);
  forgetAgentFailures(state);
  state.agents.hasExtraCall = reason === "agent-budget";
  // Only a job can repair or re-verify a job's uploads.
  const lacksCheck = from === "uploading" && (reason === "upload" || reason === "abort");
  if (specToRun(state) && (lacksCheck || (redoesAll && state.attempt.results))) {
    state.attempt = emptyAttempt();
    shelveWriteUp(state);
    moveTo(context, "running");
    return null;
  }
  if (state.block.reason === "upload") state.attempt.verification = null;
  moveTo(context, from);
  return null;
}

/** The commit that failed is still the reviewed one. Where an agent waits for leave to mend it, `retry` gives that. */
function canRunAgain(state: State): boolean {
  return (
    followsBug(state) &&
    state.failures.code > 0 &&
    state.agents.leave !== "needed" &&
    specToRun(state) !== null
  );
}

function awaitsFix({ status, keepFrom }: State): boolean {
  return (status === "implementing" || status === "code-reviewing") && keepFrom.length > 0;
}

function forgetAgentFailures(state: State): null {
  state.agents.asked = {};
  return null;
}

function askAgain(context: StepContext): Refusal | null {
  const { state } = context;
  const loop = judgingLoop(state);
  if (loop) openRound(state, loop)?.misses.push(...dispensableJudges(state, context.policy, loop));
  switch (state.status) {
    case "proposed":
      state.clarify.verdict = null;
      return null;
    case "gate-pending":
      state.gate = null;
      return null;
    case "planning":
      if (!state.loops.plan.current) state.plannedFrom = null;
      state.revision = null;
      return null;
    case "interpreting":
      if (state.revision && isDraftCurrent(state)) moveTo(context, "reviewing");
      state.revision = null;
      return null;
    case "running":
    case "uploading":
      return specToRun(state) ? { code: "job-running" } : null;
    case "plan-pending":
    case "awaiting-promotion":
      return wrongStatus(context);
    default:
      return isFinal(state.status) ? wrongStatus(context) : null;
  }
}
