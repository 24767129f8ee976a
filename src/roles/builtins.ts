import { modeOf } from "../config/roles.ts";
import { type Folded, stepOn } from "../pipeline/history/fold.ts";
import { postedMarkers } from "../pipeline/history/read-comment.ts";
import { commentsOf } from "../pipeline/history/timeline.ts";
import { owesBuiltinPlan } from "../pipeline/plans/plans.ts";
import { pauseOf } from "../pipeline/policy.ts";
import { awaitedJudges, judgingLoop } from "../pipeline/reviews/review-loop.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { formatParts } from "../protocol/comments/parts.ts";
import { clarify } from "./clarify.ts";
import { consistency } from "./consistency.ts";
import { plan } from "./plan.ts";
import { testVerdict } from "./test-verdict.ts";
import { interpretation, reviewerVerdict } from "./write-up.ts";

/** The last part shares its comment with the record. */
const PART_BYTES = 24_000;

/** Each gives its marker, or null if it has nothing to say yet. */
const BUILTINS: Readonly<Record<string, (folded: Folded) => MarkerDraft | null>> = {
  consistency,
  "test-verdict": testVerdict,
  interpretation,
  "reviewer-verdict": reviewerVerdict,
};

function owedMarker(folded: Folded): MarkerDraft | null {
  const { issue, state, policy } = folded;
  if (pauseOf(state, policy)) return null;
  const isBuiltin = (role: string): boolean => modeOf(policy.config.roles, role) === "builtin";
  if (state.status === "proposed")
    return state.clarify.verdict === null && isBuiltin("clarify") ? clarify(issue, state) : null;
  if (owesBuiltinPlan(state, policy)) return plan(issue, state, policy);
  // A plan that the bot has yet to show cannot be judged.
  if (state.status === "planning" && state.plan?.shownIn === null) return null;
  const loop = judgingLoop(state);
  const awaited = [
    ...(loop ? awaitedJudges(state, policy, loop) : []),
    ...(state.status === "interpreting" ? ["interpretation"] : []),
  ];
  const role = awaited.find(isBuiltin);
  return role ? (BUILTINS[role]?.(folded) ?? null) : null;
}

/**
 * Plays the built-in role whose turn it is. Its marker goes through `step` like anyone's, and it
 * ends in the comment that holds the record, so a crash cannot leave one without the other.
 */
export function playBuiltin(folded: Folded): { folded: Folded; parts: string[] } {
  const draft = folded.complete ? owedMarker(folded) : null;
  if (!draft) return { folded, parts: [] };
  const marker = { kind: draft.kind, version: null, attributes: draft.attributes ?? {}, body: draft.body };
  const { app, now } = folded.policy;
  const origin = {
    id: folded.state.cause,
    actor: app,
    at: now,
    comment: null,
    seen: commentsOf(folded.issue).at(-1)?.id ?? null,
    edited: "no",
  } as const;
  return {
    folded: stepOn(folded, { type: "marker", origin, marker, text: draft.body }),
    parts: formatParts(draft, postedMarkers(folded.issue), PART_BYTES),
  };
}
