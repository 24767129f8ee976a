import type { Origin, TimelineEvent } from "../events.ts";
import { recordLine } from "./record.ts";
import { ACTIONS_BOT, type Actor, type Issue, type Item, isEngine, sameActor } from "./timeline.ts";
import { wholeEvents } from "./whole-markers.ts";

/** `seen` is the newest comment before the item. What the engine wrote is already in its records. */
export function eventsOf(
  issue: Issue,
  item: Item,
  seen: string | null,
  app: Actor,
): readonly TimelineEvent[] {
  if (item.type === "deletion") return [];
  if (item.type === "label") {
    if (isEngine(item.actor, app)) return [];
    const origin: Origin = { id: item.id, actor: item.actor, at: item.at, comment: null, seen, edited: "no" };
    return [{ type: "label", origin, label: item.label, added: item.added }];
  }
  if (!isEngine(item.actor, app)) return wholeEvents(issue, item);
  if (!sameActor(item.actor, ACTIONS_BOT)) return [];
  const markers = wholeEvents(issue, item).filter((event) => event.type === "marker");
  return recordLine(item.body)
    ? markers.filter(({ marker }) => marker.attributes.job !== undefined)
    : markers;
}
