import { modeOf } from "../../config/roles.ts";
import { defaultBranchOf, type LoopName, type Status } from "../../protocol/names.ts";
import { refSchema } from "../../protocol/spec/run-spec.ts";
import type { Origin } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { wantPull } from "../publishing/chores.ts";
import { emptyAttempt, type State, type Submission } from "../state/state.ts";
import { isPastApproval, liveJob, specToRun, stageOf } from "../state/state-queries.ts";
import { moveTo, type Turn, tellOnce } from "../step-context.ts";
import { LOOPS, roundsOf, submit, withdraw } from "./review-loop.ts";

export function workingRef(state: State): string {
  const last = state.loops["code-review"].past.at(-1);
  return last?.ref ?? state.cleared?.ref ?? state.plan?.ref ?? defaultBranchOf(state.issue);
}

/** `branch` is where a `namedRef` that is a commit was pushed. */
export function receiveImplementation(
  turn: Turn,
  origin: Origin,
  namedRef: string | null,
  branch?: string,
): Refusal | null {
  const { state, policy } = turn;
  if (state.block?.reason === "cap") return { code: "past-cap", nextRound: state.block.nextRound };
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
    turn.notices.push({ type: "deferred", what: "implementation" });
  } else {
    reopenCodeReview(turn, work);
  }
  return null;
}

export function reopenCodeReview(turn: Turn, work: Submission): void {
  const { state } = turn;
  const head = work.commit && turn.policy.facts.ref(work.commit);
  if (head && work.ref) wantPull(state, work.ref, head);
  state.cleared = null;
  state.checks = null;
  state.attempt = emptyAttempt();
  state.deferred.implementation = null;
  for (const later of ["tests", "interpretation", "final-review"] as const) withdraw(turn, later);
  if (state.block?.reason !== "cap") open(turn, "code-review", work);
}

export const WRITE_UP_STAGES: readonly Status[] = ["interpreting", "reviewing", "awaiting-promotion"];

export function receiveWriteUp(turn: Turn, origin: Origin): Refusal | null {
  const { state } = turn;
  if (state.block?.reason === "cap") return { code: "past-cap", nextRound: state.block.nextRound };
  if (state.block || !WRITE_UP_STAGES.includes(stageOf(state)) || state.status === "awaiting-promotion") {
    return { code: "out-of-turn", status: state.status };
  }
  withdraw(turn, "final-review");
  if (state.block) return null;
  state.attempt.writeUp = { comment: origin.comment };
  state.revision = null;
  open(turn, "interpretation", { comment: origin.comment, ref: null, commit: null });
  return null;
}

function open(turn: Turn, loop: LoopName, work: Submission): void {
  submit(turn, loop, work);
  if (turn.state.block?.reason === "cap") return;
  moveTo(turn, LOOPS[loop].judging);
  turn.notices.push({ type: "submitted", loop, number: roundsOf(turn.state, loop).length + 1, work });
}

/** With the implementer off, each new head of the branch is a submission. */
export function submitUnattendedCode(turn: Turn): void {
  const { state, policy } = turn;
  if (modeOf(policy.config.roles, "experiment-implementation") !== "off") return;
  const ref = workingRef(state);
  const commit = policy.facts.ref(ref)?.commit ?? null;
  const tried = [state.cleared, ...state.loops["code-review"].past].map((earlier) => earlier?.commit);
  if (commit === null ? specToRun(state) !== null : tried.includes(commit)) return;
  reopenCodeReview(turn, { comment: null, ref: commit ? ref : null, commit });
}

/** Says, once for each push, that the branch holds more than the commit being judged or run. */
export function noteBranchAhead(
  turn: Turn,
  pinned: { ref: string | null; commit: string | null } | null,
): void {
  if (!pinned?.ref || !pinned.commit) return;
  const head = turn.policy.facts.ref(pinned.ref)?.commit;
  if (!head || head === pinned.commit) return;
  const key = `ahead:${head.slice(0, 12)}:${pinned.commit.slice(0, 12)}:${turn.state.jobs.length}`;
  tellOnce(turn, key, { type: "branch-ahead", ref: pinned.ref, head, pinned: pinned.commit });
}
