import { commandOfMarker, parseCommands } from "../../protocol/comments/commands.ts";
import { type Marker, parseMarkers } from "../../protocol/comments/markers.ts";
import { readReply } from "../../protocol/comments/replies.ts";
import { memoize } from "../../protocol/text/memoize.ts";
import type { Origin, TimelineEvent } from "../events.ts";
import { type Comment, commentsOf, editedByAnother, type Issue } from "./timeline.ts";

/** Keeps the answers to one comment within one comment. */
const MAX_MARKERS = 10;

const commandsIn = memoize(parseCommands);
const replyIn = memoize(readReply);

// A reconcile folds again for each fact it fetches; this way it parses each comment once.
const parsed = new WeakMap<Comment, readonly TimelineEvent[]>();

export function eventsOfComment(comment: Comment): readonly TimelineEvent[] {
  const events = parsed.get(comment) ?? readComment(comment);
  parsed.set(comment, events);
  return events;
}

function readComment(comment: Comment): TimelineEvent[] {
  const edited = comment.edit === null ? "no" : editedByAnother(comment) ? "by-another" : "by-author";
  const { id, actor, at } = comment;
  const origin: Origin = { id, actor, at, comment: id, seen: id, edited };
  const markers = parseMarkers(comment.body).slice(0, MAX_MARKERS);
  const events = markers.map((marker): TimelineEvent => {
    const command = commandOfMarker(marker);
    return command
      ? { type: "command", origin, command }
      : { type: "marker", origin, marker, text: comment.body };
  });
  if (markers.length === 0) {
    events.push(
      ...commandsIn(comment.body).map((command): TimelineEvent => ({ type: "command", origin, command })),
    );
  }
  const isAnswer = events.length === 0 || markers.some(({ kind }) => kind === "clarify-answers");
  return isAnswer && !actor.bot
    ? [{ type: "reply", origin, ...replyIn(markers.length === 0 ? comment.body : "") }, ...events]
    : events;
}

export function postedMarkers(issue: Issue): Marker[] {
  const events = commentsOf(issue).flatMap(eventsOfComment);
  return events.flatMap((event) => (event.type === "marker" ? event.marker : []));
}
