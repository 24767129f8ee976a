import { agentOf } from "../../config/roles.ts";
import type { Command, Verb } from "../../protocol/comments/commands.ts";
import { isFinal } from "../../protocol/names.ts";
import { isAgentBlock, standingIn } from "../agents/agent-blocks.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { approve, canApprove } from "../plans/approval.ts";
import { hasUncheckedEdit } from "../publishing/draft-text.ts";
import { discardable } from "../rentals/pod-queries.ts";
import { findingsIn, receiveVerdict } from "../reviews/judging.ts";
import { awaitedJudges, judgingLoop } from "../reviews/review-loop.ts";
import { receiveImplementation } from "../reviews/submissions.ts";
import { cancelJobs } from "../runs/jobs.ts";
import type { State } from "../state/state.ts";
import { isPastApproval } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext, wrongStatus } from "../step-context.ts";
import { canExtend, extend } from "./budget.ts";
import { canDrop, drop } from "./drops.ts";
import { create } from "./follow-ups.ts";
import { discard } from "./pod-requests.ts";
import { abort, accept, canAccept, canRevise, overrideRound, retry, revise } from "./unblocking.ts";

export interface CommandRule {
  readonly usage: string;
  readonly when: string;
  readonly effect: string;
  /** Whether `/help` offers it now. */
  offered(state: State): boolean;
  /** Stopping and asking must work whatever else is wrong. */
  readonly allowedWhilePaused?: true;
  /** Heard while the history is in doubt: it starts nothing, and voiding it could give a round back. */
  allowedOnHold?(command: Command): boolean;
  /** Refuses before it changes anything. */
  run(context: StepContext, command: Command, origin: Origin): Refusal | null;
}

export const COMMAND_TABLE: Readonly<Record<Verb, CommandRule>> = {
  approve: {
    usage: "approve [variant]",
    when: "`plan-pending`; when blocked, to switch variant",
    offered: canApprove,
    effect: "Approves the plan, unless it is large.",
    run: approve,
  },
  "approve-large": {
    usage: "approve-large [variant]",
    when: "the same",
    offered: canApprove,
    effect: "Approves a plan of any size.",
    run: approve,
  },
  revise: {
    usage: "revise: notes",
    when: "`plan-pending`, `awaiting-promotion`, `blocked`",
    effect: "Sends the plan or the write-up back, with the notes.",
    offered: canRevise,
    run: revise,
  },
  "override-gate": {
    offered: ({ status, gate }) => status === "gate-pending" && gate !== null,
    usage: "override-gate",
    when: "the gate said MODIFY or SKIP",
    effect: "Goes on to `planning`.",
    run: (context, _, origin) => {
      if (context.state.status !== "gate-pending" || !context.state.gate) return wrongStatus(context);
      noteDeviation(context, "gate", origin.comment, context.state.gate.word);
      moveTo(context, "planning");
      return null;
    },
  },
  ready: {
    usage: "/ready [ref]",
    when: "after approval",
    offered: (state) => isPastApproval(state) && !isFinal(state.status) && state.block?.reason !== "cap",
    effect: "Submits the head of the branch, or `ref`, for code review.",
    allowedOnHold: () => true,
    run: ready,
  },
  review: {
    usage: "/review pass|fail [notes]",
    when: "`code-reviewing`",
    offered: ({ status, block }) => (isAgentBlock(block) ? block?.from : status) === "code-reviewing",
    effect: "Gives the verdict on the submitted commit.",
    allowedOnHold: ({ args }) => /^fail/i.test(args),
    run: (context, command, origin) => standingIn(context, () => review(context, command, origin)),
  },
  "override-round": {
    usage: "override-round-N",
    when: "blocked at a review cap",
    effect: "Grants round N, which must be the next one.",
    offered: ({ block }) => block?.reason === "cap",
    run: overrideRound,
  },
  accept: {
    usage: "accept: reason",
    when: "blocked at a review cap, at a missed `require` or by a blocker; after a failed final review",
    effect: "Goes on anyway. The reason and the open findings go into the clean result.",
    offered: canAccept,
    run: accept,
  },
  retry: {
    usage: "retry [all]",
    when: "blocked other than at a cap, or waiting on a role",
    effect: "Makes one more attempt. With `all`, verified cells run again too.",
    allowedOnHold: () => true,
    offered: (state) =>
      state.block
        ? state.block.reason !== "cap"
        : state.held !== null || state.agents.leave === "needed" || judgingLoop(state) !== undefined,
    run: retry,
  },
  extend: {
    usage: "extend H",
    when: "after approval",
    effect: "Adds H GPU-hours, and resumes a run that its budget stopped.",
    offered: canExtend,
    run: extend,
  },
  "extend-large": {
    usage: "extend-large H",
    when: "the same",
    effect: "The same, where that makes the plan large.",
    offered: canExtend,
    run: extend,
  },
  drop: {
    usage: "/drop CELLS: reason",
    when: "`running`, or after a run has failed",
    effect: "Gives up those cells, unless they have finished. Results show them as NOT RUN.",
    offered: canDrop,
    run: drop,
  },
  discard: {
    usage: "/discard [machine]",
    when: "a rented machine is stopped or held",
    effect: "Deletes it, with its unverified files. Of several, name one, or `all`.",
    offered: (state) => discardable(state).length > 0,
    run: discard,
  },
  abort: {
    usage: "abort",
    when: "until done",
    offered: ({ status }) => !isFinal(status),
    effect: "Cancels the job and blocks the issue.",
    allowedWhilePaused: true,
    run: abort,
  },
  archive: {
    usage: "archive",
    when: "any time",
    offered: ({ status }) => status !== "archived",
    effect: "Cancels the job and ends the issue at `archived`.",
    allowedWhilePaused: true,
    run: (context) => {
      if (context.state.status === "archived") return wrongStatus(context);
      cancelJobs(context);
      context.state.deferred = { plan: null, implementation: null };
      moveTo(context, "archived");
      return null;
    },
  },
  promote: {
    usage: "promote",
    when: "`awaiting-promotion`",
    effect: "Publishes the clean result, and ends the issue at `done-experiment`.",
    offered: ({ status }) => status === "awaiting-promotion",
    run: (context) => {
      if (context.state.status !== "awaiting-promotion") return wrongStatus(context);
      if (hasUncheckedEdit(context)) return { code: "no-final-review" };
      context.state.agents.owesProposals = agentOf(context.policy.config.roles, "follow-ups") !== null;
      moveTo(context, "done-experiment");
      return null;
    },
  },
  create: {
    usage: "create 1,2",
    when: "after a `follow-ups` marker",
    effect: "Files those proposals as child issues, once each.",
    offered: ({ followUps }) => followUps?.proposals.some(({ wanted }) => !wanted) ?? false,
    run: create,
  },
  status: {
    usage: "/status",
    offered: () => true,
    when: "any time",
    effect: "Refreshes the card, and says whose turn it is.",
    allowedWhilePaused: true,
    run: () => null,
  },
  help: {
    usage: "/help",
    when: "any time",
    effect: "Lists what can be said now.",
    offered: () => true,
    allowedWhilePaused: true,
    run: (context) => {
      context.notices.push({ type: "help" });
      return null;
    },
  },
};

function ready(context: StepContext, command: Command, origin: Origin): Refusal | null {
  if (isFinal(context.state.status)) return wrongStatus(context);
  const ref = command.remark ? "" : command.args.replaceAll("`", "");
  if (/\s/.test(ref))
    return { code: "bad-arguments", usage: "`/ready`, `/ready BRANCH` or `/ready: a remark`" };
  return receiveImplementation(context, origin, ref || null);
}

function review(context: StepContext, command: Command, origin: Origin): Refusal | null {
  const said = /^(pass|fail)(?![\w/|-]| [/|] | or )[\s:,.!—–-]*(.*)$/i.exec(command.args);
  if (!said?.[1]) return { code: "bad-arguments", usage: "`/review pass` or `/review fail what is wrong`" };
  const word = said[1].toUpperCase();
  const [role = "code-review"] = awaitedJudges(context.state, context.policy, "code-review");
  return receiveVerdict(context, origin, {
    role,
    verdict: { word, passed: word === "PASS" },
    findings: findingsIn(`${said[2]}\n${command.below ?? ""}`),
  });
}
