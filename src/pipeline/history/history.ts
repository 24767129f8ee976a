import { parseMarkers } from "../../protocol/comments/markers.ts";
import { type Proof, proofOf } from "./approval-proof.ts";
import {
  type Coverage,
  frozenRecord,
  type IssueRecord,
  isCovered,
  NOTHING_COVERED,
  recordLine,
} from "./record.ts";
import {
  ACTIONS_BOT,
  type Actor,
  type Comment,
  commentsOf,
  type Deletion,
  editedByAnother,
  GHOST,
  type Issue,
  type Item,
  isAtOrAfter,
  isEngine,
  sameActor,
} from "./timeline.ts";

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
  /** Nothing but the config speaks for the record's approval. */
  readonly restsOnPolicy: boolean;
}

function isJobComment(comment: Comment): boolean {
  return parseMarkers(comment.body).some((marker) => marker.attributes.job !== undefined);
}

export function commentsWithRecords(issue: Issue, app: Actor): Comment[] {
  return commentsOf(issue).filter(
    (comment) => isEngine(comment.actor, app) && recordLine(comment.body) && !isJobComment(comment),
  );
}

// A reconcile folds again for each fact it fetches; this way it looks for the newest record once.
const histories = new WeakMap<Issue, { readonly app: Actor; readonly history: History }>();

export function readHistory(issue: Issue, app: Actor): History {
  const known = histories.get(issue);
  if (known && sameActor(known.app, app)) return known.history;
  const history = findHistory(issue, app);
  histories.set(issue, { app, history });
  return history;
}

function findHistory(issue: Issue, app: Actor): History {
  const withRecords = commentsWithRecords(issue, app);
  const { newest, rejected } = newestRecord(issue, withRecords);
  const covers: Coverage = newest?.record.covers ?? NOTHING_COVERED;
  const [card] = findCards(issue, app);
  const bots = [app, ...(newest ? [newest.comment.actor] : card ? [card.actor] : [])];
  const isBot = (actor: Actor): boolean => bots.some((bot) => sameActor(bot, actor));
  const fresh = issue.timeline.filter((item) => !isCovered(item, covers));
  // Other workflows share the Actions bot, and delete their own comments.
  const isTidying = (item: Deletion): boolean =>
    [item.actor, item.author].every((actor) => sameActor(actor, ACTIONS_BOT));
  // GitHub does not say that it names a bot as the author of a deleted comment, so one without a name may be ours.
  const mayBeOurs = ({ author }: Deletion): boolean =>
    isBot(author) || (sameActor(author, GHOST) && Boolean(card ?? newest));
  const deletions = fresh.filter((item) => item.type === "deletion" && mayBeOurs(item) && !isTidying(item));
  const altered = fresh.filter(
    (item) =>
      item.type === "comment" &&
      item !== card &&
      !isAtOrAfter(newest?.comment.id ?? null, item.id) &&
      (rejected.includes(item) || (isBot(item.actor) && editedByAnother(item) && !isJobComment(item))),
  );
  // The card is posted before the first record, so one deletion and no card means it was the card.
  const cardDeleted = !card && deletions.length === 1;
  return {
    record: newest?.record ?? null,
    damage: [...altered, ...(cardDeleted ? [] : deletions)],
    cardDeleted,
    restsOnPolicy: newest?.proof === "policy",
  };
}

interface Newest {
  readonly record: IssueRecord;
  readonly comment: Comment;
  readonly proof: Proof;
}

/** Two engines that race write the same sequence number; the lower comment id wins. */
function newestRecord(
  issue: Issue,
  withRecords: readonly Comment[],
): { newest: Newest | null; rejected: Comment[] } {
  const rejected: Comment[] = [];
  let newest: Newest | null = null;
  for (const comment of withRecords.toReversed()) {
    // A record that the newest one covers was read by its writer, and cannot outrank it.
    if (newest && isCovered(comment, newest.record.covers)) break;
    const record = comment.edit ? null : frozenRecord(comment);
    const proof =
      record && sameActor(comment.actor, ACTIONS_BOT) ? proofOf(record.state, issue, withRecords) : "sound";
    if (!record || record.state.issue !== issue.number || proof === "none") {
      rejected.push(comment);
    } else if (!newest || record.sequence >= newest.record.sequence) {
      newest = { record, comment, proof };
    }
  }
  return { newest, rejected };
}

/** An App that has kept records here under another name than `app`. */
export function otherAppOnIssue(issue: Issue, app: Actor): Actor | null {
  const byBots = commentsOf(issue).filter(({ actor }) => actor.bot);
  const bot = byBots.find(({ body }) => body.startsWith(CARD_TAG))?.actor;
  if (!bot || isEngine(bot, app)) return null;
  return byBots.some(({ actor, body }) => sameActor(actor, bot) && recordLine(body)) ? bot : null;
}
