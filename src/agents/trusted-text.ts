import type { MarkerEvent } from "../pipeline/events.ts";
import type { Folded } from "../pipeline/history/fold.ts";
import { eventsOfComment } from "../pipeline/history/read-comment.ts";
import { recordLine } from "../pipeline/history/record.ts";
import {
  ACTIONS_BOT,
  type Comment,
  commentsOf,
  editedByAnother,
  sameActor,
} from "../pipeline/history/timeline.ts";
import { wholeEvents } from "../pipeline/history/whole-markers.ts";
import { isTrusted } from "../pipeline/policy.ts";
import { visibleText } from "../protocol/text/visible-text.ts";

// Every text from GitHub reaches a brief through one of these.

export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "")}\n[Cut here: ${text.length - limit} more characters.]`;
}

/** The fact sheet quotes its issue's title, which anyone may have written. */
const QUOTED_TITLE = /^(This is what was measured for #\d+), .*/m;

export function shown(markdown: string, limit = 30_000): string {
  return cut(visibleText(markdown).replace(QUOTED_TITLE, "$1."), limit);
}

/** What a writer said in a comment that holds no marker. Empty for any other comment. */
export function trustedComment(folded: Folded, id: string | null | undefined): string {
  const comment = commentsOf(folded.issue).find((found) => found.id === id);
  if (!comment || comment.actor.bot || editedByAnother(comment)) return "";
  if (eventsOfComment(comment).some(({ type }) => type === "marker")) return "";
  return isTrusted(folded.policy, comment.actor) ? shown(comment.body) : "";
}

export function trustedMarkers(folded: Folded, kinds: readonly string[], comment: Comment): MarkerEvent[] {
  return wholeEvents(folded.issue, comment)
    .filter((event) => event.type === "marker")
    .filter(({ marker, origin }) => {
      if (!kinds.includes(marker.kind) || origin.edited === "by-another") return false;
      const isJobs =
        sameActor(origin.actor, ACTIONS_BOT) && marker.attributes.job?.startsWith(`${folded.issue.number}-`);
      // Where the host is or was Actions, that bot also plays the built-in roles.
      const isBuiltin =
        sameActor(origin.actor, ACTIONS_BOT) &&
        (folded.policy.config.host === "actions" || recordLine(comment.body) !== null);
      return isJobs || isBuiltin || isTrusted(folded.policy, origin.actor);
    });
}

export function markerText(folded: Folded, id: string | null | undefined, ...kinds: string[]): string {
  const comment = commentsOf(folded.issue).find((found) => found.id === id);
  const event = comment && trustedMarkers(folded, kinds, comment).at(-1);
  return event ? shown(event.marker.body, 60_000) : "";
}
