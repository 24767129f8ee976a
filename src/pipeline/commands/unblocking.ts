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
import { isDraftCurrent, liveJob, specToRun, stageOf, stoppedBy } from "../state/state-queries.ts";
import { block, moveTo, noteDeviation, type Turn, wrongStatus } from "../step-context.ts";
import { hoursLeft } from "./budget.ts";
import { followsBug } from "./drops.ts";

// The commands that stop an issue, and those that get it going again.

export function overrideRound(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const blocked = turn.state.block;
  if (blocked?.reason !== "cap") return wrongStatus(turn);
  if (command.name !== `override-round-${blocked.nextRound}`)
    return { code: "wrong-round", nextRound: blocked.nextRound };
  turn.state.loops[blocked.loop].granted = blocked.nextRound;
  noteDeviation(turn, "override", origin.comment, `round ${blocked.nextRound} of ${blocked.loop}`);
  // The built-in planner may have been turned away by the cap.
  if (blocked.loop === "plan") turn.state.plannedFrom = null;
  moveTo(turn, blocked.from);
  return null;
}

export function retry(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const { state } = turn;
  if (state.held) {
    if (origin.at < state.held) return { code: "history-damaged" };
    state.held = null;
    turn.notices.push({ type: "released" });
    return null;
  }
  const redoesAll = command.args.toLowerCase() === "all";
  // After a bug the issue is not blocked, and waits for the fix.
  if (redoesAll && !state.block && followsBug(state)) startAfresh(state);
  if (!state.block) return askAgain(turn) ?? forgetAgentFailures(state);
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
    moveTo(turn, "running");
    return null;
  }
  if (state.block.reason === "upload") state.attempt.verification = null;
  moveTo(turn, from);
  return null;
}

function forgetAgentFailures(state: State): null {
  state.agents.asked = {};
  return null;
}

function askAgain(turn: Turn): Refusal | null {
  const { state } = turn;
  const loop = judgingLoop(state);
  if (loop) openRound(state, loop)?.misses.push(...dispensableJudges(state, turn.policy, loop));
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
      if (state.revision && isDraftCurrent(state)) moveTo(turn, "reviewing");
      state.revision = null;
      return null;
    case "running":
    case "uploading":
      return specToRun(state) ? { code: "job-running" } : null;
    case "plan-pending":
    case "awaiting-promotion":
      return wrongStatus(turn);
    default:
      return isFinal(state.status) ? wrongStatus(turn) : null;
  }
}

export function abort(turn: Turn): Refusal | null {
  const { state } = turn;
  if (isFinal(state.status)) return wrongStatus(turn);
  cancelJobs(turn);
  // An earlier block stands, or `abort` and `retry` would be a way around a cap.
  if (!state.block) block(turn, { reason: "abort", from: state.status });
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

export function accept(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const { state } = turn;
  const loop = acceptableLoop(state);
  if (!canAccept(state)) return wrongStatus(turn);
  if (loop === "plan" && !state.plan) return { code: "no-plan" };
  const reason = `${command.args} ${command.below ?? ""}`.trim();
  if (!reason) return { code: "bad-arguments", usage: "`accept: why this is good enough`" };
  const round = loop && state.loops[loop].past.pop();
  const open = round?.verdicts
    .filter(({ passed }) => !passed)
    .map(({ role, findings }) => `${role}: ${findings}`);
  const missed = stoppedBy(state) === "require" ? state.run.missed : null;
  const findings = missed ? `the stage ${missed.stage} missed what it requires` : open?.join(" ");
  noteDeviation(turn, "accepted", origin.comment, reason, findings);
  if (missed) Object.assign(state.run, { missed: null, waived: [...state.run.waived, missed.stage] });
  if (loop === "final-review") acceptDraftAsItStands(turn);
  if (loop && round) state.loops[loop] = { ...state.loops[loop], current: round, accepted: true };
  moveTo(turn, loop ? LOOPS[loop].judging : stageOf(state));
  return null;
}

export function canRevise(state: State): boolean {
  const hasPlanned = !["proposed", "gate-pending"].includes(stageOf(state));
  return hasPlanned && ["plan-pending", "awaiting-promotion", "blocked"].includes(state.status);
}

export function revise(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const { state } = turn;
  if (!canRevise(state)) return wrongStatus(turn);
  const notes = `${command.args} ${command.below ?? ""}`.trim();
  if (!notes) return { code: "bad-arguments", usage: "`revise: what should change`" };
  const target = WRITE_UP_STAGES.includes(stageOf(state)) ? "interpreting" : "planning";
  if (state.block?.reason === "cap" && state.block.from === target)
    return { code: "past-cap", nextRound: state.block.nextRound };
  if (liveJob(state)) return { code: "job-running" };
  if (target === "planning") {
    reopenPlanning(turn);
    // The built-in planner would only write the same plan again.
    state.plannedFrom = state.text.specDigest;
  } else {
    moveTo(turn, target);
    for (const loop of ["interpretation", "final-review"] as const) withdraw(turn, loop);
  }
  state.revision = { comment: origin.comment, notes: shorten(notes, 600) };
  return null;
}
