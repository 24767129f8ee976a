import { type Folded, lastRecorded, type Snapshot, stepOn } from "../../pipeline/fold.ts";
import { eventsOf } from "../../pipeline/read-events.ts";
import { isCovered } from "../../pipeline/record.ts";
import { ACTIONS_BOT, commentsOf, sameActor } from "../../pipeline/timeline.ts";
import { AGENT_KINDS } from "../../protocol/names.ts";

const LAUNCHES: readonly string[] = ["launch", AGENT_KINDS.launch];

/**
 * The newest record, and what the bot takes in without writing one: that a job has launched, or that
 * the issue is closed. People's commands are not stepped, so nothing looks done before the bot has done it.
 */
export function present(snapshot: Snapshot): Folded {
  const { issue, app } = snapshot;
  const recorded = lastRecorded(snapshot);
  if (!recorded.record) return recorded;
  return commentsOf(issue)
    .filter((comment) => sameActor(comment.actor, ACTIONS_BOT) && !isCovered(comment, recorded.covers))
    .flatMap((comment) => eventsOf(issue, comment, null, app))
    .filter(
      (event) =>
        event.type === "marker" && LAUNCHES.includes(event.marker.kind) && event.marker.attributes.job,
    )
    .reduce(stepOn, { ...recorded, state: { ...recorded.state, closed: issue.closed } });
}
