import { digest } from "../protocol/digest.ts";
import { findSpec } from "../protocol/find-spec.ts";
import { parseMarkers } from "../protocol/markers.ts";
import { labelValue } from "../protocol/names.ts";
import { resolveVariant } from "../protocol/run-spec.ts";
import { eventsOfComment } from "./read-comment.ts";
import {
  type Coverage,
  decodeRecord,
  type IssueRecord,
  isCovered,
  NOTHING_COVERED,
  recordLine,
} from "./record.ts";
import type { State } from "./state.ts";
import {
  ACTIONS_BOT,
  type Actor,
  type Comment,
  commentsOf,
  editedByAnother,
  type Issue,
  type Item,
  isAtOrAfter,
  isEngine,
  sameActor,
} from "./timeline.ts";
import { planAt } from "./whole-markers.ts";

export const CARD_TAG = "<!-- epm-card -->";

/** The first is the card. There are more only if a lagging read hid it. */
export function findCards(issue: Issue, app: Actor): Comment[] {
  return commentsOf(issue).filter(
    (comment) => isEngine(comment.actor, app) && comment.body.startsWith(CARD_TAG),
  );
}

export interface History {
  /** The newest record that can be trusted. */
  readonly record: IssueRecord | null;
  /** Uncovered items which show that a newer record was altered or may have been deleted. */
  readonly damage: readonly Item[];
  readonly cardDeleted: boolean;
}

function isJobComment(comment: Comment): boolean {
  return parseMarkers(comment.body).some((marker) => marker.attributes.job !== undefined);
}

export function readHistory(issue: Issue, app: Actor): History {
  const carriers = commentsOf(issue).filter(
    (comment) => isEngine(comment.actor, app) && recordLine(comment.body) && !isJobComment(comment),
  );
  const { newest, rejected } = newestRecord(issue, carriers, app);
  const covers: Coverage = newest?.record.covers ?? NOTHING_COVERED;
  const [card] = findCards(issue, app);
  // Other workflows share the Actions bot, and delete their own comments.
  const keepers = newest ? [app, newest.carrier.actor] : [app];
  const isKeeper = (actor: Actor): boolean => keepers.some((keeper) => sameActor(keeper, actor));
  const fresh = issue.timeline.filter((item) => !isCovered(item, covers));
  const deletions = fresh.filter((item) => item.type === "deletion" && isKeeper(item.author));
  const altered = fresh.filter(
    (item) =>
      item.type === "comment" &&
      item !== card &&
      !isAtOrAfter(newest?.carrier.id ?? null, item.id) &&
      (rejected.includes(item) || (isKeeper(item.actor) && editedByAnother(item) && !isJobComment(item))),
  );
  // The card is posted before the first record, so one deletion and no card means it was the card.
  const cardDeleted = !card && deletions.length === 1;
  return {
    record: newest?.record ?? null,
    damage: [...altered, ...(cardDeleted ? [] : deletions)],
    cardDeleted,
  };
}

/** Two engines that race write the same sequence number; the lower comment id wins. */
function newestRecord(
  issue: Issue,
  carriers: readonly Comment[],
  app: Actor,
): { newest: { record: IssueRecord; carrier: Comment } | null; rejected: Comment[] } {
  const rejected: Comment[] = [];
  let newest: { record: IssueRecord; carrier: Comment } | null = null;
  for (const carrier of carriers.toReversed()) {
    // A carrier that the newest record covers was read by its writer, and cannot outrank it.
    if (newest && isCovered(carrier, newest.record.covers)) break;
    const record = carrier.edit ? null : decodeRecord(carrier);
    const isByActions = sameActor(carrier.actor, ACTIONS_BOT) && !sameActor(app, ACTIONS_BOT);
    if (
      !record ||
      record.state.issue !== issue.number ||
      (isByActions && !approvalIsOnTimeline(record.state, issue))
    ) {
      rejected.push(carrier);
    } else if (!newest || record.sequence >= newest.record.sequence) {
      newest = { record, carrier };
    }
  }
  return { newest, rejected };
}

/** Any workflow can post as the Actions bot, so its record must cite a person's approval of this spec. */
function approvalIsOnTimeline({ approval, plan }: State, issue: Issue): boolean {
  if (!approval) return true;
  const index = issue.timeline.findIndex(({ id }) => id === approval.event);
  const cited = issue.timeline[index];
  if (!cited || !plan || approval.by === null || !sameActor(cited.actor, { login: approval.by, bot: false }))
    return false;
  const shown = issue.timeline
    .slice(0, index)
    .findLast((item) => item.type === "comment" && item.id === plan.shownIn);
  const specs = commentsOf(issue)
    .filter(({ id }) => id === plan.shownIn || (id === plan.comment && isAtOrAfter(plan.shownIn, id)))
    .map((comment) => findSpec(planAt(issue, comment.id)?.text ?? comment.body));
  const specMatches =
    !plan.spec ||
    specs.some(
      (found) =>
        found?.ok && digest(resolveVariant(found.value.spec, approval.variant ?? "")) === digest(plan.spec),
    );
  return shown !== undefined && specMatches && isApproval(cited);
}

function isApproval(item: Item): boolean {
  if (item.type === "label") return item.added && labelValue(item.label, "status") === "approved";
  if (item.type !== "comment" || item.edit) return false;
  return eventsOfComment(item).some(
    (event) => event.type === "command" && event.command.verb.startsWith("approve"),
  );
}
