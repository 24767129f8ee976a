import { modeOf } from "../config/roles.ts";
import type { Status } from "../protocol/names.ts";
import type { Guard } from "./notices.ts";
import { approveByPolicy, needsReview } from "./plans/approval.ts";
import { adoptPlan } from "./plans/plans.ts";
import { wantPull } from "./publishing/chores.ts";
import { settle, submit } from "./reviews/review-loop.ts";
import { reopenCodeReview, submitUnattendedCode } from "./reviews/submissions.ts";
import { ensureJobs } from "./runs/jobs.ts";
import { routeFailure } from "./runs/run-failures.ts";
import { isExperiment, liveJob, specToRun } from "./state/state-queries.ts";
import { block, moveTo, type Turn } from "./step-context.ts";

interface StatusRule {
  /** Names what is missing when somebody asks to leave early. */
  readonly guard: Guard;
  readonly waitsFor: string;
  readonly next: readonly Status[];
  /** The status to go to if the wait is over. A failure moves or blocks by itself. */
  leave(turn: Turn): Status | null;
}

const FINISHED: StatusRule = { guard: "finished", waitsFor: "nothing", next: [], leave: () => null };

export const STATUS_TABLE: Readonly<Record<Status, StatusRule>> = {
  proposed: {
    guard: "not-clear",
    waitsFor: "`clarify` CLEAR",
    next: ["gate-pending"],
    leave: (turn) =>
      turn.state.clarify.verdict === "clear" || isOff(turn, "clarify") ? "gate-pending" : null,
  },
  "gate-pending": {
    guard: "no-gate",
    waitsFor: "`gate` RUN, or `override-gate`",
    next: ["planning"],
    leave: (turn) => ((turn.state.gate?.passed ?? isOff(turn, "gate")) ? "planning" : null),
  },
  planning: {
    guard: "no-plan",
    waitsFor: "a `plan` that passes `consistency` and `lit-review`",
    next: ["plan-pending"],
    leave: (turn) => {
      if (!settle(turn, "plan")) return null;
      approveByPolicy(turn);
      return "plan-pending";
    },
  },
  "plan-pending": {
    guard: "no-approval",
    waitsFor: "`approve` or `approve-large`",
    next: ["approved"],
    leave: ({ state }) => (state.approval ? "approved" : state.plan ? null : "planning"),
  },
  approved: {
    guard: "no-review",
    waitsFor: "nothing; code that needs no review goes straight to `running`",
    next: ["implementing", "running"],
    leave: leaveApproved,
  },
  implementing: {
    guard: "no-review",
    waitsFor: "`/ready` or `experiment-implementation` (`results` for other types)",
    next: ["code-reviewing"],
    leave: (turn) => {
      submitUnattendedCode(turn);
      return null;
    },
  },
  "code-reviewing": {
    guard: "no-review",
    waitsFor: "`/review pass` or a passing `code-review`",
    next: ["running", "testing"],
    leave: leaveCodeReview,
  },
  testing: {
    guard: "no-tests",
    waitsFor: "`test-verdict` PASS",
    next: ["done-impl"],
    leave: (turn) => {
      if (!turn.state.loops.tests.current)
        submit(turn, "tests", { comment: null, ref: null, commit: null, ...turn.state.cleared });
      return settle(turn, "tests") ? "done-impl" : null;
    },
  },
  running: {
    guard: "no-results",
    waitsFor: "`results` for every cell",
    next: ["uploading"],
    leave: leaveRunning,
  },
  uploading: {
    guard: "unverified-uploads",
    waitsFor: "`upload-verification` PASS, newer than the newest `results`",
    next: ["interpreting"],
    leave: leaveUploading,
  },
  interpreting: {
    guard: "no-write-up",
    waitsFor: "an `interpretation` or `analysis` that passes `interp-critique`",
    next: ["reviewing"],
    leave: (turn) => {
      const { state } = turn;
      if (
        !state.loops.interpretation.current &&
        !state.revision &&
        !state.attempt.writeUp &&
        isOff(turn, "interpretation")
      ) {
        submit(turn, "interpretation", { comment: state.attempt.results, ref: null, commit: null });
      }
      return settle(turn, "interpretation") ? "reviewing" : null;
    },
  },
  reviewing: {
    guard: "no-final-review",
    waitsFor: "a passing `reviewer-verdict`",
    next: ["awaiting-promotion"],
    leave: (turn) => {
      const { loops } = turn.state;
      const comment = loops.interpretation.current?.comment ?? null;
      if (!loops["final-review"].current) submit(turn, "final-review", { comment, ref: null, commit: null });
      return settle(turn, "final-review") ? "awaiting-promotion" : null;
    },
  },
  "awaiting-promotion": {
    guard: "not-promoted",
    waitsFor: "`promote`",
    next: ["done-experiment"],
    leave: () => null,
  },
  blocked: {
    guard: "blocked",
    waitsFor: "a person; it then goes back to where it was",
    next: [],
    leave: () => null,
  },
  "done-experiment": FINISHED,
  "done-impl": FINISHED,
  archived: FINISHED,
};

function isOff({ policy }: Turn, role: string): boolean {
  return modeOf(policy.config.roles, role) === "off";
}

function leaveApproved({ state, policy }: Turn): Status {
  const { plan } = state;
  const planned = plan?.commit && policy.facts.ref(plan.commit);
  if (!plan?.commit || !planned) return "implementing";
  wantPull(state, plan.ref, planned);
  if (!specToRun(state) || needsReview(planned, policy)) return "implementing";
  state.cleared = { ref: plan.ref, commit: plan.commit };
  return "running";
}

function leaveCodeReview(turn: Turn): Status | null {
  const { state } = turn;
  if (!state.loops["code-review"].current) return "implementing";
  if (!settle(turn, "code-review")) return null;
  const { ref, commit } = state.loops["code-review"].current;
  state.cleared = ref && commit ? { ref, commit } : null;
  state.hotFixLines = 0;
  return isExperiment(state) ? "running" : "testing";
}

function leaveRunning(turn: Turn): Status | null {
  const { state } = turn;
  if (state.attempt.results) return "uploading";
  if (state.attempt.failure && !liveJob(state)) routeFailure(turn, state.attempt.failure);
  if (state.status === "running" && state.approval?.lapsed && specToRun(state) && !liveJob(state)) {
    state.approval = null;
    turn.notices.push({ type: "approval-lapsed" });
    return "plan-pending";
  }
  if (state.status === "running") ensureJobs(turn);
  return null;
}

function leaveUploading(turn: Turn): Status | null {
  const { verification, failure } = turn.state.attempt;
  if (verification?.passed) {
    turn.notices.push({ type: "verified", attested: verification.attested });
    return "interpreting";
  }
  if (verification || failure) block(turn, { reason: "upload", from: "uploading" });
  return null;
}

/** Moves on for as long as there is nothing to wait for. */
export function advance(turn: Turn): void {
  const { state } = turn;
  for (;;) {
    takeUpDeferred(turn);
    const before = state.status;
    const next = STATUS_TABLE[before].leave(turn);
    if (next) moveTo(turn, next);
    else takeUpDeferred(turn);
    if (state.status === before) return;
  }
}

function takeUpDeferred(turn: Turn): void {
  const { state } = turn;
  const { plan, implementation } = state.deferred;
  if (liveJob(state) || state.jobs.some((job) => job.cancelledAt !== null && !job.ended)) return;
  // Bad news is acted on first, or it would be swept away with the attempt.
  if (!state.block && (state.attempt.failure || state.attempt.verification?.passed === false)) return;
  if (plan) adoptPlan(turn, plan);
  else if (implementation && !state.block) reopenCodeReview(turn, implementation);
}
