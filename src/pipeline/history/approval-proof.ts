import { findCampaign } from "../../protocol/campaigns/limits.ts";
import { findOptions } from "../../protocol/comments/options.ts";
import { labelValue } from "../../protocol/names.ts";
import { findSpec } from "../../protocol/spec/find-spec.ts";
import { resolveVariant } from "../../protocol/spec/run-spec.ts";
import { digest } from "../../protocol/text/digest.ts";
import type { Plan, State } from "../state/state.ts";
import { eventsOfComment } from "./read-comment.ts";
import { frozenRecord } from "./record.ts";
import {
  ACTIONS_BOT,
  type Comment,
  commentsOf,
  type Issue,
  type Item,
  isAtOrAfter,
  sameActor,
} from "./timeline.ts";
import { planAt } from "./whole-markers.ts";

// Any workflow can post as the Actions bot, so its record counts only if the approval in it is real.

/** `policy` holds only for as long as the config, or a campaign, would still give that approval. */
export type Proof = "sound" | "policy" | "none";

export function proofOf(state: State, issue: Issue, withRecords: readonly Comment[]): Proof {
  const { approval, plan } = state;
  // A lapsed approval starts nothing, so it needs no proof.
  if (!approval || approval.lapsed) return "sound";
  if (!plan) return "none";
  const isShown = showsSpec(issue, plan, approval.variant);
  const by = approval.isInherited ? null : approval.by;
  if (isShown && by !== null && isGivenBy(issue, plan, approval.event, by)) return "sound";
  const witnesses = withRecords.filter((recordedIn) => {
    const earlier = recordedIn.edit ? null : frozenRecord(recordedIn)?.state;
    const isSame = earlier?.approval?.event === approval.event && earlier.approval.by === approval.by;
    return isSame && !earlier.approval?.lapsed && digest(subjectOf(earlier.plan)) === digest(subjectOf(plan));
  });
  if (witnesses.some(({ actor }) => !sameActor(actor, ACTIONS_BOT))) return "sound";
  // History is settled: a person may edit or delete the evidence once a record has been made of it.
  const changedAt = lastChangeByPerson(issue, plan, by === null ? null : approval.event);
  const wasShown = witnesses.some(({ at }) => changedAt !== null && at <= changedAt);
  if (by === null) return isShown || wasShown ? "policy" : "none";
  return wasShown ? "sound" : "none";
}

function subjectOf(plan: Plan | null): unknown {
  return plan?.campaign ?? plan?.spec ?? null;
}

/** When a person last edited or deleted what could have been the evidence. */
function lastChangeByPerson({ timeline, editedAt }: Issue, plan: Plan, event: string | null): number | null {
  const cited = [plan.startsIn, plan.comment, plan.shownIn, event].filter((id) => id !== null);
  const isAnyGone = cited.some((id) => !timeline.some((item) => item.id === id));
  const isEvidence = (comment: Comment): boolean =>
    cited.includes(comment.id) ||
    eventsOfComment(comment).some(
      (found) => found.type === "marker" && /^plan|blocker$|^abort$/.test(found.marker.kind),
    );
  const times = timeline.flatMap((item) => {
    if (item.type === "deletion")
      return !item.actor.bot && (isAnyGone || plan.startsIn !== null || plan.offered) ? item.at : [];
    return item.type === "comment" && item.edit && !item.edit.by.bot && isEvidence(item) ? item.edit.at : [];
  });
  if (plan.specFromIssue && !plan.builtin && editedAt !== null) times.push(editedAt);
  return times.length > 0 ? Math.max(...times) : null;
}

function showsSpec(issue: Issue, plan: Plan, variant: string | null): boolean {
  const texts = commentsOf(issue)
    .filter(({ id }) => id === plan.shownIn || (id === plan.comment && isAtOrAfter(plan.shownIn, id)))
    .map((comment) => planAt(issue, comment.id)?.text ?? comment.body);
  // A spec that is too long to repeat is shown where it stands.
  const candidates = [...texts, ...(plan.specFromIssue && !plan.builtin ? [issue.body] : [])];
  return (
    !subjectOf(plan) ||
    candidates.some((text) => {
      const limits = plan.campaign && findCampaign(text);
      if (plan.campaign) return limits?.ok && digest(limits.value.campaign) === digest(plan.campaign);
      const found = findSpec(text);
      return found?.ok && digest(resolveVariant(found.value.spec, variant ?? "")) === digest(plan.spec);
    })
  );
}

function isGivenBy({ timeline }: Issue, plan: Plan, event: string, login: string): boolean {
  const index = timeline.findIndex(({ id }) => id === event);
  const cited = timeline[index];
  const before = timeline.slice(0, index);
  if (!cited || !sameActor(cited.actor, { login, bot: false })) return false;
  return (
    before.some((item) => item.type === "comment" && item.id === plan.shownIn) && isApproval(cited, before)
  );
}

function isApproval(item: Item, before: readonly Item[]): boolean {
  if (item.type === "label") return item.added && labelValue(item.label, "status") === "approved";
  if (item.type !== "comment" || item.edit) return false;
  return eventsOfComment(item).some((event) => {
    if (event.type === "command") return event.command.verb.startsWith("approve");
    return event.type === "reply" && before.some((earlier) => offersApproval(earlier, event.firstWords));
  });
}

function offersApproval(item: Item, name: string): boolean {
  const options = item.type === "comment" ? findOptions(item.body) : null;
  return (
    options?.ok === true &&
    Object.hasOwn(options.value, name) &&
    /^\/?approve/i.test(options.value[name] ?? "")
  );
}
