import { paragraphs, problemList } from "../messages/text/format.ts";
import type { Issue } from "../pipeline/history/timeline.ts";
import type { State } from "../pipeline/state/state.ts";
import { saysNothing } from "../protocol/comments/issue-forms.ts";
import type { MarkerDraft } from "../protocol/comments/markers.ts";
import { ISSUE_TYPES } from "../protocol/names.ts";
import { layOut } from "../protocol/text/markdown.ts";
import { quoted } from "../protocol/text/validate.ts";
import { verdictMarker } from "./verdict-marker.ts";

export function clarify(issue: Issue, state: State): MarkerDraft {
  const isEmpty = saysNothing(layOut(issue.body)) && !state.clarify.answered;
  const questions = paragraphs(
    state.type === null &&
      `What kind of work is this? Give the issue exactly one of the labels ${quoted(ISSUE_TYPES.map((type) => `type:${type}`))}.`,
    isEmpty && "What should be done, and why? Describe it in the issue or in a comment.",
    state.text.problems.length > 0 &&
      `The ${state.type === "campaign" ? "campaign's limits" : "run spec"} cannot be used, so nothing was run. Edit the issue to fix it, and it is checked again.\n\n${problemList(state.text.problems, "the issue")}`,
  );
  if (questions) {
    return verdictMarker("clarify", "Clarifier", "BLOCKING", questions);
  }
  const valid = state.type === "campaign" ? "valid limits" : "a valid run spec";
  const spec = state.text.specDigest === null ? "no run spec" : valid;
  return verdictMarker(
    "clarify",
    "Clarifier",
    "CLEAR",
    `This is a \`type:${state.type}\` issue with ${spec}.`,
  );
}
