import { modeOf } from "../../config/roles.ts";
import { defaultBranchOf, type LoopName, type Status } from "../../protocol/names.ts";
import { refSchema } from "../../protocol/spec/run-spec.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { wantPull } from "../publishing/chores.ts";
import { emptyAttempt, type State, type Submission } from "../state/state.ts";
import { isCampaign, isPastApproval, liveJob, specToRun } from "../state/state-queries.ts";
import { moveTo, type StepContext, tellOnce } from "../step-context.ts";
import { LOOPS, roundsOf, submit, withdraw } from "./review-loop.ts";

export function workingRef(state: State): string {
  const last = state.loops["code-review"].past.at(-1);
  return last?.ref ?? state.cleared?.ref ?? state.plan?.ref ?? defaultBranchOf(state.issue);
}

/** `branch` is where a `namedRef` that is a commit was pushed. */
export function receiveImplementation(
  context: StepContext,
  origin: Origin,
  namedRef: string | null,
  branch?: string,
): Refusal | null {
  const { state, policy } = context;
  if (state.block?.reason === "cap") return { code: "past-cap", nextRound: state.block.nextRound };
  if (isCampaign(state)) return { code: "wrong-status", status: state.status };
  if (!isPastApproval(state)) return { code: "no-approval" };
  if (state.block && origin.actor.bot) return { code: "out-of-turn", status: state.status };
  const ref = namedRef ?? state.loops["code-review"].current?.ref ?? workingRef(state);
  const head = refSchema.safeParse(ref).success ? policy.facts.ref(ref) : null;
  if (!head && (namedRef !== null || specToRun(state))) return { code: "no-such-ref", name: ref };
  // A commit made after this comment is not the one its author meant. A date in the future is a wrong clock.
  if (head && head.committedAt > origin.at && head.committedAt <= policy.now && namedRef !== head.commit) {
    return { code: "branch-moved", name: ref };
  }
  const name = refSchema.safeParse(branch).data ?? ref;
  const work = { comment: origin.comment, ref: head ? name : null, commit: head?.commit ?? null };
  if (liveJob(state)) {
    state.deferred.implementation = work;
    context.notices.push({ type: "deferred", what: "implementation" });
  } else {
    reopenCodeReview(context, work);
  }
  return null;
}

export function reopenCodeReview(context: StepContext, work: Submission): void {
  const { state } = context;
  const head = work.commit && context.policy.facts.ref(work.commit);
  if (head && work.ref) wantPull(state, work.ref, head);
  state.cleared = null;
  state.checks = null;
  state.attempt = emptyAttempt();
  state.deferred.implementation = null;
  for (const later of ["tests", "interpretation", "final-review"] as const) withdraw(context, later);
  if (state.block?.reason !== "cap") open(context, "code-review", work);
}

export const WRITE_UP_STAGES: readonly Status[] = ["interpreting", "reviewing", "awaiting-promotion"];

export function receiveWriteUp(context: StepContext, origin: Origin): Refusal | null {
  const { state } = context;
  if (state.block?.reason === "cap") return { code: "past-cap", nextRound: state.block.nextRound };
  if (state.block || (state.status !== "interpreting" && state.status !== "reviewing"))
    return { code: "out-of-turn", status: state.status };
  withdraw(context, "final-review");
  if (state.block) return null;
  state.attempt.writeUp = { comment: origin.comment };
  state.revision = null;
  open(context, "interpretation", { comment: origin.comment, ref: null, commit: null });
  return null;
}

function open(context: StepContext, loop: LoopName, work: Submission): void {
  submit(context, loop, work);
  if (context.state.block?.reason === "cap") return;
  moveTo(context, LOOPS[loop].judging);
  context.notices.push({ type: "submitted", loop, number: roundsOf(context.state, loop).length + 1, work });
}

/** With the implementer off, each new head of the branch is a submission. */
export function submitUnattendedCode(context: StepContext): void {
  const { state, policy } = context;
  if (modeOf(policy.config.roles, "experiment-implementation") !== "off") return;
  const ref = workingRef(state);
  const commit = policy.facts.ref(ref)?.commit ?? null;
  const tried = [state.cleared, ...state.loops["code-review"].past].map((earlier) => earlier?.commit);
  if (commit === null ? specToRun(state) !== null : tried.includes(commit)) return;
  reopenCodeReview(context, { comment: null, ref: commit ? ref : null, commit });
}

/** Says, once for each push, that the branch holds more than the commit being judged or run. */
export function noteBranchAhead(
  context: StepContext,
  pinned: { ref: string | null; commit: string | null } | null,
): void {
  if (!pinned?.ref || !pinned.commit) return;
  const head = context.policy.facts.ref(pinned.ref)?.commit;
  if (!head || head === pinned.commit) return;
  const key = `ahead:${head.slice(0, 12)}:${pinned.commit.slice(0, 12)}:${context.state.jobs.length}`;
  tellOnce(context, key, { type: "branch-ahead", ref: pinned.ref, head, pinned: pinned.commit });
}
