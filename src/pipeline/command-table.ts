import type { Command, Verb } from "../protocol/commands.ts";
import { isFinal } from "../protocol/names.ts";
import { approve } from "./approval.ts";
import type { Origin } from "./events.ts";
import { cancelJobs } from "./jobs.ts";
import { findingsIn, receiveVerdict } from "./judging.ts";
import type { Refusal } from "./notices.ts";
import { awaitedJudges, dispensableJudges, judgingLoop, openRound, shelve } from "./review-loop.ts";
import { emptyAttempt } from "./state.ts";
import { liveJob, specToRun } from "./state-queries.ts";
import { receiveImplementation } from "./submissions.ts";
import { block, moveTo, type Turn } from "./turn.ts";

export interface CommandRule {
  readonly usage: string;
  readonly when: string;
  readonly effect: string;
  /** Stopping and asking must work whatever else is wrong. */
  readonly alwaysHeard?: true;
  /** Heard while the history is in doubt: it starts nothing, and voiding it could give a round back. */
  heardOnHold?(command: Command): boolean;
  /** Refuses before it changes anything. */
  run(turn: Turn, command: Command, origin: Origin): Refusal | null;
}

/** The protocol's other commands are recognised, and refused as `unsupported`. */
export const COMMAND_TABLE: Readonly<Partial<Record<Verb, CommandRule>>> = {
  approve: {
    usage: "approve",
    when: "`plan-pending`",
    effect: "Approves the plan, unless it is large.",
    run: approve,
  },
  "approve-large": {
    usage: "approve-large",
    when: "`plan-pending`",
    effect: "Approves a plan of any size.",
    run: approve,
  },
  "override-gate": {
    usage: "override-gate",
    when: "the gate said MODIFY or SKIP",
    effect: "Goes on to `planning`.",
    run: (turn) => {
      if (turn.state.status !== "gate-pending" || !turn.state.gate) return wrongStatus(turn);
      moveTo(turn, "planning");
      return null;
    },
  },
  ready: {
    usage: "/ready [ref]",
    when: "after approval",
    effect: "Submits the head of the branch, or `ref`, for code review.",
    heardOnHold: () => true,
    run: ready,
  },
  review: {
    usage: "/review pass|fail [notes]",
    when: "`code-reviewing`",
    effect: "Gives the verdict on the submitted commit.",
    heardOnHold: ({ args }) => /^fail/i.test(args),
    run: review,
  },
  "override-round": {
    usage: "override-round-N",
    when: "blocked at a review cap",
    effect: "Grants round N, which must be the next one.",
    run: overrideRound,
  },
  retry: {
    usage: "retry [all]",
    when: "blocked other than at a cap, or waiting on a role",
    effect: "Makes one more attempt. With `all`, verified cells run again too.",
    heardOnHold: () => true,
    run: retry,
  },
  abort: {
    usage: "abort",
    when: "until done",
    effect: "Cancels the job and blocks the issue.",
    alwaysHeard: true,
    run: abort,
  },
  archive: {
    usage: "archive",
    when: "any time",
    effect: "Cancels the job and ends the issue at `archived`.",
    alwaysHeard: true,
    run: (turn) => {
      if (turn.state.status === "archived") return wrongStatus(turn);
      cancelJobs(turn);
      turn.state.deferred = { plan: null, implementation: null };
      moveTo(turn, "archived");
      return null;
    },
  },
  promote: {
    usage: "promote",
    when: "`awaiting-promotion`",
    effect: "Accepts the results and ends the issue at `done-experiment`.",
    run: (turn) => {
      if (turn.state.status !== "awaiting-promotion") return wrongStatus(turn);
      moveTo(turn, "done-experiment");
      return null;
    },
  },
  status: {
    usage: "/status",
    when: "any time",
    effect: "Says whose turn it is.",
    alwaysHeard: true,
    run: () => null,
  },
  help: {
    usage: "/help",
    when: "any time",
    effect: "Lists what can be said.",
    alwaysHeard: true,
    run: (turn) => {
      turn.notices.push({ type: "help" });
      return null;
    },
  },
};

function wrongStatus({ state }: Turn): Refusal {
  return { code: "wrong-status", status: state.status };
}

function ready(turn: Turn, command: Command, origin: Origin): Refusal | null {
  if (isFinal(turn.state.status)) return wrongStatus(turn);
  const ref = command.remark ? "" : command.args.replaceAll("`", "");
  if (/\s/.test(ref))
    return { code: "bad-arguments", usage: "`/ready`, `/ready BRANCH` or `/ready: a remark`" };
  return receiveImplementation(turn, origin, ref || null);
}

function review(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const said = /^(pass|fail)(?![\w/|-]| [/|] | or )[\s:,.!—–-]*(.*)$/i.exec(command.args);
  if (!said?.[1]) return { code: "bad-arguments", usage: "`/review pass` or `/review fail what is wrong`" };
  const word = said[1].toUpperCase();
  const [role = "code-review"] = awaitedJudges(turn.state, turn.policy, "code-review");
  return receiveVerdict(turn, origin, {
    role,
    verdict: { word, passed: word === "PASS" },
    findings: findingsIn(`${said[2]}\n${command.below ?? ""}`),
  });
}

function overrideRound(turn: Turn, command: Command): Refusal | null {
  const blocked = turn.state.block;
  if (blocked?.reason !== "cap") return wrongStatus(turn);
  if (command.name !== `override-round-${blocked.nextRound}`)
    return { code: "wrong-round", nextRound: blocked.nextRound };
  turn.state.loops[blocked.loop].granted = blocked.nextRound;
  // The built-in planner may have been turned away by the cap.
  if (blocked.loop === "plan") turn.state.plannedFrom = null;
  moveTo(turn, blocked.from);
  return null;
}

function retry(turn: Turn, command: Command, origin: Origin): Refusal | null {
  const { state } = turn;
  if (state.held) {
    if (origin.at < state.held) return { code: "history-damaged" };
    state.held = null;
    turn.notices.push({ type: "released" });
    return null;
  }
  if (!state.block) return askAgain(turn);
  if (state.block.reason === "cap") return { code: "past-cap", nextRound: state.block.nextRound };
  if (state.closed) return { code: "closed" };
  const { from, reason } = state.block;
  const redoesAll = command.args.toLowerCase() === "all";
  if (redoesAll && liveJob(state)) return { code: "job-running" };
  if (redoesAll) state.keepFrom = [];
  // Only a job can repair or re-verify a job's uploads.
  const lacksCheck = from === "uploading" && (reason === "upload" || reason === "abort");
  if (specToRun(state) && (lacksCheck || (redoesAll && state.attempt.results))) {
    state.attempt = emptyAttempt();
    for (const loop of ["interpretation", "final-review"] as const) shelve(state, loop);
    moveTo(turn, "running");
    return null;
  }
  if (state.block.reason === "upload") state.attempt.verification = null;
  moveTo(turn, from);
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

function abort(turn: Turn): Refusal | null {
  const { state } = turn;
  if (isFinal(state.status)) return wrongStatus(turn);
  cancelJobs(turn);
  // An earlier block stands, or `abort` and `retry` would be a way around a cap.
  if (!state.block) block(turn, { reason: "abort", from: state.status });
  return null;
}
