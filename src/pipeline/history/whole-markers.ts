import { joinParts, partOf } from "../../protocol/comments/parts.ts";
import type { MarkerEvent, Origin, TimelineEvent } from "../events.ts";
import { eventsOfComment } from "./read-comment.ts";
import { type Comment, commentsOf, type Issue } from "./timeline.ts";

const assembled = new WeakMap<Issue["timeline"], Map<string, readonly TimelineEvent[]>>();

/**
 * A comment's events, with long markers put together. A marker in parts is an event of the comment
 * that completes it. A `plan-detail` holds its author's plan and every detail so far.
 */
export function wholeEvents(issue: Issue, comment: Comment): readonly TimelineEvent[] {
  const byComment = assembled.get(issue.timeline) ?? assemble(commentsOf(issue));
  assembled.set(issue.timeline, byComment);
  return byComment.get(comment.id) ?? eventsOfComment(comment);
}

function assemble(comments: readonly Comment[]): Map<string, readonly TimelineEvent[]> {
  const unfinished = new Map<string, Map<number, MarkerEvent>>();
  const plans = new Map<string, MarkerEvent>();

  const complete = (event: MarkerEvent, author: string): MarkerEvent | null => {
    const part = partOf(event.marker);
    if (!part) return event;
    // Versions repeat and restart, so they cannot be what tells one marker's parts from another's.
    const key = `${author} ${event.marker.kind} ${part.total}`;
    const before = unfinished.get(key);
    const isFreshStart =
      part.index === 1 && (before?.get(1)?.marker.body ?? event.marker.body) !== event.marker.body;
    const parts = before && !isFreshStart ? before : new Map<number, MarkerEvent>();
    unfinished.set(key, parts.set(part.index, event));
    if (parts.size < part.total) return null;
    unfinished.delete(key);
    const ordered = [...parts].sort(([a], [b]) => a - b).map(([, found]) => found);
    const body = joinParts(ordered.map(({ marker }) => marker));
    return merge(ordered, event, body, body);
  };

  const continuePlan = (event: MarkerEvent, author: string): MarkerEvent => {
    const plan = event.marker.kind === "plan-detail" ? plans.get(author) : undefined;
    const body = plan && `${plan.marker.body}\n\n${event.marker.body}`;
    const whole =
      plan && body
        ? { ...merge([plan, event], event, body, `${plan.text}\n\n${event.text}`), continues: plan.origin.id }
        : event;
    if (plan || event.marker.kind === "plan") plans.set(author, whole);
    return whole;
  };

  const byComment = new Map<string, readonly TimelineEvent[]>();
  for (const comment of comments.filter(({ body }) => /epm:plan|part=/i.test(body))) {
    const author = `${comment.actor.login} ${comment.actor.bot}`;
    const events = eventsOfComment(comment).flatMap((event): TimelineEvent[] => {
      if (event.type !== "marker") return [event];
      const whole = complete(event, author);
      return whole ? [continuePlan(whole, author)] : [];
    });
    byComment.set(comment.id, events);
  }
  return byComment;
}

function merge(pieces: readonly MarkerEvent[], last: MarkerEvent, body: string, text: string): MarkerEvent {
  const edits = pieces.map(({ origin }) => origin.edited);
  const edited: Origin["edited"] = edits.includes("by-another")
    ? "by-another"
    : edits.includes("by-author")
      ? "by-author"
      : "no";
  const attributes = Object.assign({}, ...pieces.map(({ marker }) => marker.attributes));
  const [startsIn] = pieces
    .map((piece) => piece.startsIn ?? piece.origin.id)
    .sort((a, b) => Number(BigInt(a) - BigInt(b)));
  return {
    type: "marker",
    origin: { ...last.origin, edited },
    marker: { ...last.marker, attributes, body },
    text,
    startsIn,
  };
}

/** The whole marker of one of `kinds` that a comment holds or completes. */
export function markerAt(issue: Issue, comment: Comment | undefined, ...kinds: string[]): MarkerEvent | null {
  const markers = (comment ? wholeEvents(issue, comment) : []).filter((event) => event.type === "marker");
  return markers.findLast(({ marker }) => kinds.includes(marker.kind)) ?? null;
}

export function markerIn(
  issue: Issue,
  commentId: string | null | undefined,
  ...kinds: string[]
): MarkerEvent | null {
  return markerAt(
    issue,
    commentsOf(issue).find(({ id }) => id === commentId),
    ...kinds,
  );
}

export function planAt(issue: Issue, commentId: string | null): MarkerEvent | null {
  return markerIn(issue, commentId, "plan", "plan-detail", "scope-amendment");
}
