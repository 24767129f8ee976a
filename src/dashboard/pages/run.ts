import { html } from "hono/html";
import type { MarkerEvent } from "../../pipeline/events.ts";
import { ACTIONS_BOT, commentsOf, sameActor } from "../../pipeline/history/timeline.ts";
import { markerAt } from "../../pipeline/history/whole-markers.ts";
import type { Job } from "../../pipeline/state/state.ts";
import { liveJobs } from "../../pipeline/state/state-queries.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { View } from "../site.ts";
import { type Content, section } from "./parts.ts";

/** What a job last said of itself. */
export function progressOf({ issue }: IssueView, job: Job): MarkerEvent | null {
  const own = commentsOf(issue).filter(
    ({ actor, body }) => sameActor(actor, ACTIONS_BOT) && body.includes(job.id),
  );
  const markers = own.map((comment) => markerAt(issue, comment, "progress"));
  return (
    markers.findLast(
      (event) => event?.marker.attributes.job === job.id && event.origin.edited !== "by-another",
    ) ?? null
  );
}

export function runSection({ site }: View, task: IssueView): Content {
  const reports = liveJobs(task.folded.state).flatMap((job) => progressOf(task, job) ?? []);
  const panels = reports.map(
    ({ marker }) => html`<div class="panel text">${site.markdown(task, marker.body)}</div>`,
  );
  return panels.length > 0 && section("run", "Run", panels);
}
