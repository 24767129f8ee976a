import { type Folded, lastRecorded, type Snapshot, stepOn } from "../../pipeline/history/fold.ts";
import { eventsOf } from "../../pipeline/history/read-events.ts";
import { isCovered } from "../../pipeline/history/record.ts";
import { ACTIONS_BOT, commentsOf, sameActor } from "../../pipeline/history/timeline.ts";

/**
 * The newest record, and what the bot takes in without writing one: a job's launch, what became of its
 * machine, or that the issue is closed. Whatever the bot would answer is left out until it has answered,
 * so nothing looks done before it is.
 */
export function present(snapshot: Snapshot): Folded {
  const { issue, app } = snapshot;
  const recorded = lastRecorded(snapshot);
  if (!recorded.record) return recorded;
  const start: Folded = { ...recorded, state: { ...recorded.state, closed: issue.closed } };
  return commentsOf(issue)
    .filter((comment) => sameActor(comment.actor, ACTIONS_BOT) && !isCovered(comment, recorded.covers))
    .flatMap((comment) => eventsOf(issue, comment, null, app))
    .filter((event) => event.type === "marker" && event.marker.attributes.job)
    .reduce((before, event) => {
      const after = stepOn(before, event);
      return after.notices.length > 0 ? before : after;
    }, start);
}
