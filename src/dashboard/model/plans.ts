import type { MarkerEvent } from "../../pipeline/events.ts";
import { markerAt, planAt } from "../../pipeline/history/whole-markers.ts";
import type { Entry } from "./entries.ts";
import type { IssueView } from "./issue-view.ts";

/** Every plan that counted, oldest first, ending with the one in force. A `plan-detail` is part of its plan. */
export function planVersions({ issue, folded }: IssueView, entries: readonly Entry[]): MarkerEvent[] {
  const current = planAt(issue, folded.state.plan?.comment ?? null);
  const counted = entries.flatMap(({ item, objections, isUnanswered }) => {
    if (item.type !== "comment") return [];
    if (item.id === current?.origin.id) return current;
    const isRefused = isUnanswered || objections.some(({ kind }) => kind === "refused");
    return (!isRefused && markerAt(issue, item, "plan", "plan-detail")) || [];
  });
  const end = current ? counted.indexOf(current) + 1 : counted.length;
  const versions = counted.slice(0, end);
  return versions.filter(({ origin }) => !versions.some(({ continues }) => continues === origin.id));
}
