import { modeOf } from "../config/roles.ts";
import { type Folded, stepOn } from "../pipeline/fold.ts";
import { owesBuiltinPlan } from "../pipeline/plans.ts";
import { pauseOf } from "../pipeline/policy.ts";
import { postedMarkers } from "../pipeline/read-events.ts";
import { formatMarker, type MarkerDraft, parseMarkers } from "../protocol/markers.ts";
import { clarify } from "./clarify.ts";
import { plan } from "./plan.ts";

function owedMarker({ issue, state, policy }: Folded): MarkerDraft | null {
  if (pauseOf(state, policy)) return null;
  const clarifies = modeOf(policy.config.roles, "clarify") === "builtin";
  if (state.status === "proposed" && state.clarify.verdict === null && clarifies)
    return clarify(issue, state);
  return owesBuiltinPlan(state, policy) ? plan(issue, state, policy) : null;
}

/**
 * Plays the built-in role whose turn it is. Its marker goes through `step` like anyone's, and is
 * posted in one comment with the record, so a crash cannot leave one without the other.
 */
export function playBuiltin(folded: Folded): { folded: Folded; marker: string | null } {
  const draft = folded.complete ? owedMarker(folded) : null;
  const text = draft && formatMarker(draft, postedMarkers(folded.issue));
  const [marker] = parseMarkers(text ?? "");
  if (!text || !marker) return { folded, marker: null };
  const { app, now } = folded.policy;
  const origin = {
    id: folded.state.cause,
    actor: app,
    at: now,
    comment: null,
    seen: null,
    edited: "no",
  } as const;
  return { folded: stepOn(folded, { type: "marker", origin, marker, text }), marker: text };
}
