import { setImmediate as breathe } from "node:timers/promises";
import { nextOf } from "./model/summary.ts";
import { galleryPage } from "./pages/gallery.ts";
import { taskListPage } from "./pages/task-list.ts";
import { taskPage } from "./pages/task-page.ts";
import type { Site, View } from "./site.ts";

/** A shorter timeline is read faster than anybody notices. */
const LONG_TIMELINE = 150;

/** Does, while loading, the work that would make a first visit slow: long timelines, and every next step. */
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
  await source.resolve(() => taskListPage(view, new URLSearchParams()));
  await source.resolve(() => galleryPage(view, new URLSearchParams()));
}
