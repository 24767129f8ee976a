import { modeOf } from "../config/roles.ts";
import { type Folded, stepOn } from "../pipeline/fold.ts";
import { owesBuiltinPlan } from "../pipeline/plans.ts";
import { pauseOf } from "../pipeline/policy.ts";
import { postedMarkers } from "../pipeline/read-comment.ts";
import type { MarkerDraft } from "../protocol/markers.ts";
import { formatParts } from "../protocol/parts.ts";
import { clarify } from "./clarify.ts";
import { plan } from "./plan.ts";

/** The last part shares its comment with the record. */
const PART_BYTES = 24_000;

function owedMarker({ issue, state, policy }: Folded): MarkerDraft | null {
  if (pauseOf(state, policy)) return null;
  const clarifies = modeOf(policy.config.roles, "clarify") === "builtin";
  if (state.status === "proposed" && state.clarify.verdict === null && clarifies)
    return clarify(issue, state);
  return owesBuiltinPlan(state, policy) ? plan(issue, state, policy) : null;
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
    seen: null,
    edited: "no",
  } as const;
  return {
    folded: stepOn(folded, { type: "marker", origin, marker, text: draft.body }),
    parts: formatParts(draft, postedMarkers(folded.issue), PART_BYTES),
  };
}
