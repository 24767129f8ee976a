import { differenceTable } from "../messages/plans/plan-changes.ts";
import { code } from "../messages/text/escape.ts";
import { bullets, paragraphs } from "../messages/text/format.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { readHistory } from "../pipeline/history/history.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { choicesOf, type RunSpec } from "../protocol/spec/run-spec.ts";
import { diffSpecs } from "../protocol/spec/spec-diff.ts";
import { verdictMarker } from "./verdict-marker.ts";

/** Compares the plan's spec with the one that was approved on the parent. It warns, and never blocks. */
export function consistency({ state, policy }: Folded): MarkerDraft {
  const { parent } = state.text;
  const theirs = policy.facts.issue(parent ?? 0);
  const approved = theirs && readHistory(theirs, policy.app).record?.state;
  const before = approved?.approval ? approved.plan?.spec : null;
  const spec = state.plan?.spec;
  const marker = (word: string, body: string): MarkerDraft =>
    verdictMarker("consistency", `Consistency with #${parent}`, word, body);
  if (!before)
    return marker(
      "WARN",
      `Nothing was compared: #${parent} ${theirs ? "has no approved run spec" : "is not an issue here"}.`,
    );
  if (!spec) return marker("WARN", "Nothing was compared: this plan has no run spec.");
  const comparisons = choicesOf(spec).map((choice) =>
    compare(before, choice.spec, choice.variant === null ? "This plan" : `Variant ${code(choice.variant)}`),
  );
  return marker(
    comparisons.some(({ warns }) => warns) ? "WARN" : "PASS",
    paragraphs(...comparisons.map(({ body }) => body)),
  );
}

function compare(before: RunSpec, spec: RunSpec, subject: string): { warns: boolean; body: string } {
  const differences = diffSpecs(before, spec);
  const variables = differences.filter(({ isVariable }) => isVariable);
  const dropped = differences.flatMap(({ droppedSeeds }) => droppedSeeds);
  const warnings = [
    ...(variables.length > 1
      ? [`${variables.length} things differ at once, so an effect could come from any of them.`]
      : []),
    ...(dropped.length > 0 ? [`These seeds of the parent's were dropped: ${code(dropped.join(", "))}.`] : []),
  ];
  const tally =
    variables.length === 0
      ? "runs the same as the parent"
      : `changes ${code(variables.map(({ key }) => key).join(", "))}`;
  const body = paragraphs(
    `${subject} ${tally}.`,
    bullets(warnings),
    differences.length > 0 && differenceTable(differences, "Parent", "Here"),
  );
  return { warns: warnings.length > 0, body };
}
