import { digest } from "../../protocol/text/digest.ts";
import { normalizeText } from "../../protocol/text/markdown.ts";
import { isDraftCurrent } from "../state/state-queries.ts";
import type { StepContext } from "../step-context.ts";

export function draftDigest({ title, body }: { readonly title: string; readonly body: string }): string {
  return digest([title.trim(), normalizeText(body).trim()]);
}

export function hasUncheckedEdit({ state, policy }: StepContext): boolean {
  const { draft } = state;
  const issue = draft && !draft.published && isDraftCurrent(state) ? policy.facts.issue(draft.number) : null;
  return issue !== null && draftDigest(issue) !== draft?.seen;
}

export function acceptDraftAsItStands({ state: { draft }, policy }: StepContext): void {
  const issue = draft && policy.facts.issue(draft.number);
  if (draft && issue) draft.seen = draftDigest(issue);
}
