import { setImmediate as breathe } from "node:timers/promises";
import { jobResults } from "../pipeline/results/job-results.ts";
import type { IssueView } from "./model/issue-view.ts";
import { nextOf } from "./model/summary.ts";
import { galleryPage } from "./pages/gallery.ts";
import { taskListPage } from "./pages/task-list.ts";
import { taskPage } from "./pages/task-page.ts";
import { dataFile } from "./results/task-data.ts";
import type { Site, View } from "./site.ts";

/** A shorter timeline is read faster than anybody notices. */
const LONG_TIMELINE = 150;
/** Only the newest, since each is a download and stays in memory. */
const LARGE_TABLES = 3;

/** Does, while loading, the work that would make a first visit slow: long timelines, large tables, and every next step. */
export async function prepare(site: Site): Promise<void> {
  const { source } = site;
  const live = { version: "-", caveat: null, people: [], path: "/", canPush: false };
  const view: View = { site, now: 0, viewer: null, live };
  for (const task of site.work) {
    await source.resolve(() => site.markdown(task, nextOf(task)));
    if (task.issue.timeline.length > LONG_TIMELINE)
      await source.resolve(() => taskPage(view, task, { outsiders: [], isWhole: false }));
    await breathe();
  }
  for (const task of site.work.filter(hasLargeTable).slice(0, LARGE_TABLES)) {
    await source.resolve(() => [
      taskPage(view, task, { outsiders: [], isWhole: false }),
      dataFile(site, task, "cells.js"),
    ]);
    await breathe();
  }
  await source.resolve(() => taskListPage(view, new URLSearchParams()));
  await source.resolve(() => galleryPage(view, new URLSearchParams()));
}

/** Then the marker does not hold it, and it is read from the results branch. */
function hasLargeTable({ folded: { issue, state } }: IssueView): boolean {
  return jobResults(issue, state)?.table() === "gone";
}
