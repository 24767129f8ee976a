import { withoutValues } from "../../protocol/references/syntax.ts";
import { digest } from "../../protocol/text/digest.ts";
import { normalizeText } from "../../protocol/text/markdown.ts";
import type { Issue } from "../history/timeline.ts";
import { isDraftCurrent } from "../state/state-queries.ts";
import type { StepContext } from "../step-context.ts";

interface DraftText {
  readonly title: string;
  readonly body: string;
}

/** Filling its references in does not change it, and so costs no review round. */
export function draftDigest({ title, body }: DraftText): string {
  return digest([title.trim(), withoutValues(normalizeText(body)).trim()]);
}

/** Of a text with the values in its references, and of the results that they are from. */
export function filledDigest({ title, body }: DraftText, results: string | null): string {
  return digest([title.trim(), normalizeText(body).trim(), results]).slice(0, 12);
}

/** The clean-result issue, if it was drafted from the newest write-up. */
export function currentDraft({ state, policy }: Pick<StepContext, "state" | "policy">): Issue | null {
  return state.draft && isDraftCurrent(state) ? policy.facts.issue(state.draft.number) : null;
}

export function hasUncheckedEdit(context: StepContext): boolean {
  const { draft } = context.state;
  const issue = draft?.published ? null : currentDraft(context);
  return issue !== null && draftDigest(issue) !== draft?.seen;
}

export function acceptDraftAsItStands({ state: { draft }, policy }: StepContext): void {
  const issue = draft && policy.facts.issue(draft.number);
  if (draft && issue) draft.seen = draftDigest(issue);
}
