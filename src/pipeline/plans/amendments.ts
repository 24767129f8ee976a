import { checkSpec } from "../../protocol/spec/check-spec.ts";
import type { MarkerEvent } from "../events.ts";
import type { Refusal } from "../notices.ts";
import { findingsIn } from "../reviews/judging.ts";
import { followsBug } from "../runs/drops.ts";
import { effectiveStatus, isExperiment } from "../state/state-queries.ts";
import { moveTo, noteDeviation, type StepContext } from "../step-context.ts";
import { receivePlan } from "./plans.ts";

/** Words cannot change what runs, so they are a note. A spec can, so it is a new plan. */
export function receiveAmendment(context: StepContext, event: MarkerEvent): Refusal | null {
  const holdsSpec = checkSpec(event.text) !== null;
  const refusal = holdsSpec ? receivePlan(context, event) : null;
  if (refusal) return refusal;
  noteDeviation(
    context,
    "amendment",
    event.origin.comment,
    findingsIn(event.marker.body.split("```")[0] ?? ""),
  );
  if (!holdsSpec) context.notices.push({ type: "amendment-noted" });
  return null;
}

/** For all hot-fixes since the last review, together. */
const HOT_FIX_LINES = 10;

export function receiveHotFix(context: StepContext, { marker, origin }: MarkerEvent): Refusal | null {
  const { state, policy } = context;
  if (origin.actor.bot) return { code: "not-a-writer" };
  if (origin.edited !== "no") return { code: "edited" };
  if (state.held) return { code: "history-damaged" };
  const stage = effectiveStatus(state);
  const followsFailure = followsBug(state);
  if (
    !state.cleared ||
    !isExperiment(state) ||
    !(followsFailure || stage === "running" || stage === "uploading")
  ) {
    return { code: "out-of-turn", status: state.status };
  }
  const { ref, commit: base } = state.cleared;
  const hashes = marker.attributes.commit
    ? [marker.attributes.commit]
    : (marker.body.match(/\b[0-9a-f]{7,40}\b/g) ?? []);
  const named = hashes.slice(0, 5).filter((hash) => /^[0-9a-f]{7,64}$/.test(hash) && !base.startsWith(hash));
  const commit = named.map((hash) => policy.facts.ref(hash)?.commit).find(Boolean);
  if (!commit) return { code: "no-commit" };
  const changed = policy.facts.changedLines(base, commit);
  const lines = changed === null ? null : state.hotFixLines + changed;
  if (lines === null || lines > HOT_FIX_LINES)
    return { code: "hot-fix-too-large", lines, limit: HOT_FIX_LINES };
  state.hotFixLines = lines;
  state.cleared = { ref, commit };
  noteDeviation(context, "hot-fix", origin.comment, `${commit.slice(0, 7)}: ${findingsIn(marker.body)}`);
  context.notices.push({ type: "hot-fixed", commit, lines, limit: HOT_FIX_LINES });
  if (state.status === "implementing") moveTo(context, "running");
  else if (state.block && followsFailure) state.block.from = "running";
  return null;
}
