import { command } from "../../protocol/comments/commands.ts";
import { CLEAN_RESULT_LABELS } from "../../protocol/names.ts";
import { findReferences } from "../../protocol/references/syntax.ts";
import type { Origin } from "../events.ts";
import { type Issue, isEngine } from "../history/timeline.ts";
import { answer, isWriter, runCommand } from "../requests/requests.ts";
import { openRound, submit } from "../reviews/review-loop.ts";
import { WRITE_UP_STAGES } from "../reviews/submissions.ts";
import type { State } from "../state/state.ts";
import { moveTo, type StepContext } from "../step-context.ts";
import { draftDigest, filledDigest, hasUncheckedEdit } from "./draft-text.ts";

/** People work on the clean-result issue too: they edit it, and publish it by label. */
export function observeDraft(context: StepContext): void {
  const { state, policy } = context;
  const { draft } = state;
  if (!draft || draft.published || state.status === "done-experiment" || state.held) return;
  const issue = policy.facts.issue(draft.number);
  if (!issue) {
    state.draft = null;
    return;
  }
  if (
    WRITE_UP_STAGES.includes(state.status) &&
    hasUncheckedEdit(context) &&
    !openRound(state, "interpretation")
  ) {
    draft.seen = draftDigest(issue);
    state.revision = null;
    context.notices.push({ type: "draft-edited" });
    moveTo(context, "reviewing");
    submit(context, "final-review", { comment: draft.from, ref: null, commit: null });
  }
  draft.owesFill =
    WRITE_UP_STAGES.includes(state.status) &&
    filledDigest(issue, state.attempt.results) !== draft.filled &&
    findReferences(`${issue.title}\n${issue.body}`).length > 0;
  answerLabel(context, draft, issue);
}

function answerLabel(context: StepContext, draft: NonNullable<State["draft"]>, issue: Issue): void {
  const name = CLEAN_RESULT_LABELS.published;
  const event = issue.timeline.findLast((item) => item.type === "label" && item.label.toLowerCase() === name);
  if (
    event?.type !== "label" ||
    !event.added ||
    event.id === draft.labelEvent ||
    isEngine(event.actor, context.policy.app)
  )
    return;
  const origin: Origin = {
    id: event.id,
    actor: event.actor,
    at: event.at,
    comment: null,
    seen: null,
    edited: "no",
  };
  answer(context, { form: "label", name, origin }, () =>
    isWriter(context, origin) ? runCommand(context, command("promote"), origin) : { code: "not-a-writer" },
  );
  draft.labelEvent = event.id;
  draft.strayLabel = context.state.status !== "done-experiment";
}
