import { progressOf } from "../dashboard/model/reports.ts";
import { withoutFileList } from "../messages/runs/file-list.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { ACTIONS_BOT, commentsOf, sameActor } from "../pipeline/history/timeline.ts";
import { markerAt, markerIn, planAt } from "../pipeline/history/whole-markers.ts";
import { judgingLoop } from "../pipeline/reviews/review-loop.ts";
import { followsBug } from "../pipeline/runs/drops.ts";
import { liveJobs } from "../pipeline/state/state-queries.ts";
import { parseMarkers } from "../protocol/comments/markers.ts";

/** The newest progress of each job that is at work, as Markdown. */
export function progressOn(folded: Folded): string[] {
  return liveJobs(folded.state).flatMap((job) => progressOf(folded, job)?.marker.body ?? []);
}

/** After a bug the state starts a new attempt, and no longer points at the failure. */
function lastFailure({ issue, state }: Folded): string | undefined {
  const jobs = state.jobs.slice(state.run.firstJob).map(({ id }) => id);
  return commentsOf(issue).findLast(
    (comment) =>
      sameActor(comment.actor, ACTIONS_BOT) &&
      jobs.includes(markerAt(issue, comment, "failure")?.marker.attributes.job ?? ""),
  )?.id;
}

export interface Shown {
  readonly kind: string;
  /** Markdown. */
  readonly text: string;
}

/** What someone must read to take the issue's next step, besides its card. */
export function whatMatters(folded: Folded): Shown[] {
  const { issue, state } = folded;
  const { attempt, plan, block } = state;
  const whole = (id: string | null | undefined): Shown[] => {
    const comment = commentsOf(issue).find((one) => one.id === id);
    const kind = comment && parseMarkers(comment.body)[0]?.kind;
    const text = kind ? markerIn(issue, id, kind)?.marker.body : comment?.body;
    return text ? [{ kind: kind ?? "comment", text }] : [];
  };
  if (liveJobs(state).length > 0) return progressOn(folded).map((text) => ({ kind: "progress", text }));
  if (block?.reason === "blocker") return whole(block.comment);
  if (state.status === "proposed") return whole(state.clarify.comment);
  const loop = judgingLoop(state) ?? (block?.reason === "cap" ? block.loop : null);
  const rounds = state.loops[loop ?? (state.status === "interpreting" ? "interpretation" : "code-review")];
  const round = rounds.current ?? rounds.past.at(-1);
  const objections = (round?.outcome === "fail" ? round.verdicts : []).flatMap(({ passed, comment }) =>
    passed ? [] : whole(comment),
  );
  const failure = followsBug(state)
    ? lastFailure(folded)
    : (block?.reason === "failure" ? block.failure : attempt.failure)?.comment;
  if (failure)
    return [
      ...whole(failure).map(({ kind, text }) => ({ kind, text: withoutFileList(text) })),
      ...objections,
    ];
  if (attempt.results)
    return [
      ...whole(attempt.results),
      ...whole(attempt.verification?.passed ? null : attempt.verification?.comment),
      ...objections,
    ];
  if (objections.length > 0 && state.approval) return objections;
  const text = plan && planAt(issue, plan.comment)?.marker.body;
  // The bot shows the spec that a written plan takes from the issue in a comment of its own.
  const shownIn = plan?.shownIn === plan?.comment ? [] : whole(plan?.shownIn);
  return [...(text ? [{ kind: "plan", text }] : []), ...shownIn, ...objections];
}
