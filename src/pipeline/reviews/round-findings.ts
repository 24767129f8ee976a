import { isReconciler } from "../../config/roles.ts";
import { type RoundFindings, readFindings, readRulings } from "../../protocol/reviews/findings.ts";
import type { Issue } from "../history/timeline.ts";
import { markerIn } from "../history/whole-markers.ts";
import type { Judgement, Round } from "../state/state.ts";

// A record keeps only the start of each review, so findings are read back from the comments.

/** Null for a `/review` command, and for a marker that is gone or void. */
export function reviewText(issue: Issue, { comment, role }: Judgement): string | null {
  const kinds = role === "code-review-reconcile" ? [role, "review-reconcile"] : [role];
  const event = markerIn(issue, comment, ...kinds);
  return event && event.origin.edited !== "by-another" ? event.marker.body : null;
}

/** A reconciler only rules: a finding in its marker is not one of the round's. */
export function findingsOf(issue: Issue, { verdicts }: Pick<Round, "verdicts">): RoundFindings {
  const texts = (isRuling: boolean): string[] =>
    verdicts
      .filter(({ role }) => isReconciler(role) === isRuling)
      .map((verdict) => reviewText(issue, verdict) ?? "");
  return { raised: texts(false).flatMap(readFindings), rulings: texts(true).flatMap(readRulings) };
}
