import { modeOf } from "../config/roles.ts";
import type { Status } from "../protocol/names.ts";
import { startCampaign } from "./campaigns/campaign.ts";
import { isReviewedByCampaign } from "./campaigns/membership.ts";
import type { Guard } from "./notices.ts";
import { approveByPolicy, needsReview } from "./plans/approval.ts";
import { adoptPlan } from "./plans/plans.ts";
import { wantPull } from "./publishing/chores.ts";
import { decideRound, submit } from "./reviews/review-loop.ts";
import { reopenCodeReview, submitUnattendedCode } from "./reviews/submissions.ts";
import { ensureJobs } from "./runs/jobs.ts";
import { routeFailure } from "./runs/run-failures.ts";
import { isExperiment, liveJob, specToRun } from "./state/state-queries.ts";
import { block, moveTo, type StepContext } from "./step-context.ts";

interface StatusRule {
  /** Names what is missing when somebody asks to leave early. */
  readonly guard: Guard;
  readonly waitsFor: string;
  readonly next: readonly Status[];
  /** The status to go to if the wait is over. A failure moves or blocks by itself. */
  leave(context: StepContext): Status | null;
}

const FINISHED: StatusRule = { guard: "finished", waitsFor: "nothing", next: [], leave: () => null };

export const STATUS_TABLE: Readonly<Record<Status, StatusRule>> = {
  proposed: {
    guard: "not-clear",
    waitsFor: "`clarify` CLEAR",
    next: ["gate-pending"],
    leave: (context) =>
      context.state.clarify.verdict === "clear" || isOff(context, "clarify") ? "gate-pending" : null,
  },
  "gate-pending": {
    guard: "no-gate",
    waitsFor: "`gate` RUN, or `override-gate`",
    next: ["planning"],
    leave: (context) => ((context.state.gate?.passed ?? isOff(context, "gate")) ? "planning" : null),
  },
  planning: {
    guard: "no-plan",
    waitsFor: "a `plan` that passes `consistency` and `lit-review`",
    next: ["plan-pending"],
    leave: (context) => {
      if (!decideRound(context, "plan")) return null;
      approveByPolicy(context);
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
    leave: (context) => {
      submitUnattendedCode(context);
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
    leave: (context) => {
      if (!context.state.loops.tests.current)
        submit(context, "tests", { comment: null, ref: null, commit: null, ...context.state.cleared });
      return decideRound(context, "tests") ? "done-impl" : null;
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
    leave: (context) => {
      const { state } = context;
      if (
        !state.loops.interpretation.current &&
        !state.revision &&
        !state.attempt.writeUp &&
        isOff(context, "interpretation")
      ) {
        submit(context, "interpretation", { comment: state.attempt.results, ref: null, commit: null });
      }
      return decideRound(context, "interpretation") ? "reviewing" : null;
    },
  },
  reviewing: {
    guard: "no-final-review",
    waitsFor: "a passing `reviewer-verdict`",
    next: ["awaiting-promotion"],
    leave: (context) => {
      const { loops } = context.state;
      const comment = loops.interpretation.current?.comment ?? null;
      if (!loops["final-review"].current)
        submit(context, "final-review", { comment, ref: null, commit: null });
      return decideRound(context, "final-review") ? "awaiting-promotion" : null;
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

function isOff({ policy }: StepContext, role: string): boolean {
  return modeOf(policy.config.roles, role) === "off";
}

function leaveApproved(context: StepContext): Status {
  const { state, policy } = context;
  const { plan } = state;
  if (plan?.campaign) return startCampaign(context);
  const planned = plan?.commit && policy.facts.ref(plan.commit);
  if (!plan?.commit || !planned) return "implementing";
  wantPull(state, plan.ref, planned);
  if (!specToRun(state) || (needsReview(planned, policy) && !isReviewedByCampaign(context)))
    return "implementing";
  state.cleared = { ref: plan.ref, commit: plan.commit };
  return "running";
}

function leaveCodeReview(context: StepContext): Status | null {
  const { state } = context;
  if (!state.loops["code-review"].current) return "implementing";
  if (!decideRound(context, "code-review")) return null;
  const { ref, commit } = state.loops["code-review"].current;
  state.cleared = ref && commit ? { ref, commit } : null;
  state.hotFixLines = 0;
  return isExperiment(state) ? "running" : "testing";
}

function leaveRunning(context: StepContext): Status | null {
  const { state } = context;
  if (state.attempt.results) return "uploading";
  if (state.attempt.failure && !liveJob(state)) routeFailure(context, state.attempt.failure);
  if (
    state.status === "running" &&
    state.approval?.lapsed &&
    (specToRun(state) || state.ledger) &&
    !liveJob(state)
  ) {
    state.approval = null;
    context.notices.push({ type: "approval-lapsed" });
    return "plan-pending";
  }
  if (state.status === "running") ensureJobs(context);
  return null;
}

function leaveUploading(context: StepContext): Status | null {
  const { verification, failure } = context.state.attempt;
  if (verification?.passed) {
    context.notices.push({ type: "verified", attested: verification.attested });
    return "interpreting";
  }
  if (verification || failure) block(context, { reason: "upload", from: "uploading" });
  return null;
}

/** Moves on for as long as there is nothing to wait for. */
export function advance(context: StepContext): void {
  const { state } = context;
  for (;;) {
    takeUpDeferred(context);
    const before = state.status;
    const next = STATUS_TABLE[before].leave(context);
    if (next) moveTo(context, next);
    else takeUpDeferred(context);
    if (state.status === before) return;
  }
}

function takeUpDeferred(context: StepContext): void {
  const { state } = context;
  const { plan, implementation } = state.deferred;
  if (liveJob(state) || state.jobs.some((job) => job.cancelledAt !== null && !job.ended)) return;
  // Bad news is acted on first, or it would be swept away with the attempt.
  if (!state.block && (state.attempt.failure || state.attempt.verification?.passed === false)) return;
  if (plan) adoptPlan(context, plan);
  else if (implementation && !state.block) reopenCodeReview(context, implementation);
}
