import { watchPicker } from "./compare.ts";
import { all, byId, load, stored } from "./dom.ts";
import { watchEditor } from "./editor.ts";
import { applyFilter, watchFilter } from "./filters.ts";
import { watchForms } from "./forms.ts";
import { parsePage, refresh, watchForChanges } from "./live.ts";
import { explainTime, showTimes } from "./times.ts";

// Every page works without this script, except for the charts of results, and a static site's filters.

const root = document.documentElement;
root.classList.add("script");
// Before anything is drawn, so that the page does not flash.
root.dataset.theme = stored(() => localStorage, "epm-theme") ?? "";

function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  stored(() => localStorage, "epm-theme", root.dataset.theme);
}

function openLinked(hash: string): void {
  const target = byId(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

/** The text of an older event is not sent with the page. If this fails, its link stays. */
async function fetchText(event: Element): Promise<void> {
  const [place] = all(":scope > [data-source]", event);
  const response = place && (await fetch(place.dataset.source ?? "").catch(() => null));
  if (!response?.ok) return;
  const page = parsePage(await response.text());
  showTimes(page);
  place?.replaceWith(...page.body.children);
}

let hasCharts = false;

/** That script is large, so only a page with charts loads it. */
function loadCharts(): void {
  const [place] = all("[data-script]");
  if (!place || hasCharts) return;
  hasCharts = true;
  load(place.dataset.script ?? "").catch((error: Error) => place.replaceChildren(error.message));
}

document.addEventListener(
  "toggle",
  ({ target }) => target instanceof HTMLDetailsElement && target.open && void fetchText(target),
  true,
);
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (target.closest("#theme")) switchTheme();
  const link = target.closest("a");
  if (link?.pathname === location.pathname) openLinked(link.hash);
});
document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || !byId("q")) return;
  event.preventDefault();
  byId("q")?.focus();
});
document.addEventListener(
  "mouseover",
  ({ target }) => target instanceof HTMLTimeElement && explainTime(target),
);
addEventListener("hashchange", () => openLinked(location.hash));
document.addEventListener("DOMContentLoaded", () => {
  showTimes(document);
  setInterval(() => showTimes(document), 30_000);
  openLinked(location.hash);
  loadCharts();
  document.addEventListener("epm-updated", loadCharts);
  // If a refresh fails, the next poll says so.
  const redraw = (): void => void refresh({ isForced: true }).catch(() => {});
  watchPicker(redraw);
  if (!document.body.dataset.version) {
    watchFilter(applyFilter);
    return applyFilter();
  }
  watchFilter(redraw);
  watchForms();
  watchEditor();
  // The text in an editor is its reader's, and each check says whether the issue has changed.
  if (!byId("editor")) watchForChanges();
});
