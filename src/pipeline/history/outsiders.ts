import { findCards } from "./history.ts";
import type { Actor, Issue } from "./timeline.ts";

// The bot answers people without write access only once, so no record covers what else they ask. If they later
// got access, that would count. So the card lists it until a record does: an edit notifies nobody.

/** Past this, a record is written, and the list starts again. */
export const MOST_IGNORED = 300;

export function hideIgnored(ids: readonly string[]): string {
  return ids.length > 0 ? `<!-- epm-ignored ${ids.join(" ")} -->` : "";
}

/** The ids of the comments and label events that the card lists. */
export function ignoredOnCard(issue: Issue, app: Actor): ReadonlySet<string> {
  const body = findCards(issue, app)[0]?.body.trimEnd() ?? "";
  return new Set(/^<!-- epm-ignored (.*) -->$/.exec(body.slice(body.lastIndexOf("\n") + 1))?.[1]?.split(" "));
}
