import type { Command } from "../../protocol/comments/commands.ts";
import { isFinal, type LoopName } from "../../protocol/names.ts";
import { shorten } from "../../protocol/text/problems.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { reopenPlanning } from "../plans/plans.ts";
import { acceptDraftAsItStands } from "../publishing/draft-text.ts";
import {
  dispensableJudges,
  judgingLoop,
  LOOPS,
  openRound,
  shelveWriteUp,
  withdraw,
} from "../reviews/review-loop.ts";
import { WRITE_UP_STAGES } from "../reviews/submissions.ts";
import { cancelJobs, redoMissedStage, startAfresh } from "../runs/jobs.ts";
import { emptyAttempt, type State } from "../state/state.ts";
import { effectiveStatus, isDraftCurrent, liveJob, specToRun, stoppedBy } from "../state/state-queries.ts";
import { block, moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";
import { hoursLeft } from "./budget.ts";
import { followsBug } from "./drops.ts";

// The commands that stop an issue, and those that get it going again.

export function overrideRound(context: StepContext, command: Command, origin: Origin): Refusal | null {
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

export function retry(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const { state } = context;
  if (state.held) {
    if (origin.at < state.held) return { code: "history-damaged" };
    state.held = null;
    context.notices.push({ type: "released" });
    return null;
  }
  const redoesAll = command.args.toLowerCase() === "all";
  // After a bug the issue is not blocked, and waits for the fix.
  if (redoesAll && !state.block && followsBug(state)) startAfresh(state);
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

export function abort(context: StepContext): Refusal | null {
  const { state } = context;
  if (isFinal(state.status)) return wrongStatus(context);
  cancelJobs(context);
  // An earlier block stands, or `abort` and `retry` would be a way around a cap.
  if (!state.block) block(context, { reason: "abort", from: state.status });
  return null;
}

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

export function accept(context: StepContext, command: Command, origin: Origin): Refusal | null {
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

export function canRevise(state: State): boolean {
  const hasPlanned = !["proposed", "gate-pending"].includes(effectiveStatus(state));
  return hasPlanned && ["plan-pending", "awaiting-promotion", "blocked"].includes(state.status);
}

export function revise(context: StepContext, command: Command, origin: Origin): Refusal | null {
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
