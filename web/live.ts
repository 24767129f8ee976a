import morphdom from "morphdom";
import { all, byId } from "./dom.ts";
import { showTimes } from "./times.ts";

const POLL = 1_500;

/** The first plan, submission and draft that this page showed. Its reader has not agreed to a later one. */
const shown = new Map<string, string>();
/** Counts posts, so that a page which was asked for before one does not replace its answer. */
let posts = 0;

export function parsePage(text: string): Document {
  return new DOMParser().parseFromString(text, "text/html");
}

/** Brings the page up to date, and leaves alone what its reader is doing: text, focus and open details. */
export function update(page: Document, cause: "news" | "remark" | "decision"): void {
  if (cause === "news") byId("problem", page)?.replaceChildren(byId("problem")?.textContent ?? "");
  else posts++;
  // A decision was either about what is there now, or was refused with words that say it was not.
  if (cause === "decision") shown.clear();
  holdSubjects(page);

  showTimes(page);
  const focused = document.activeElement;
  morphdom(document.body, page.body, { onBeforeElUpdated: mayChange });
  document.title = page.title;
  if (focused instanceof HTMLElement && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
}

function mayChange(old: HTMLElement, fresh: HTMLElement): boolean {
  if (old.matches("textarea, select:not(#person), input:not([type=hidden])")) return false;
  if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
  const isFetched =
    fresh.dataset.source && !old.dataset.source && old.dataset.edited === fresh.dataset.edited;
  return !isFetched && !old.isEqualNode(fresh);
}

/** The form goes on naming what was first shown, so the server refuses a click that was meant for that. */
function holdSubjects(page: Document): void {
  for (const field of all<HTMLInputElement>("[data-changed]", page)) {
    const first = shown.get(field.name) ?? field.value;
    if (first) shown.set(field.name, first);
    if (!field.value || field.value === first) continue;
    field.dataset.newest = field.value;
    field.value = first;
    const button = Object.assign(page.createElement("button"), {
      type: "button",
      id: "go-on",
      textContent: "I have read the new one",
    });
    byId("outdated", page)?.replaceChildren(`${field.dataset.changed} `, button);
  }
}

/** Fetches the page again, unless it is as it was. */
export async function refresh({ isForced }: { isForced: boolean }): Promise<void> {
  const [postsBefore, address] = [posts, location.pathname + location.search];
  const version = await fetch(`/version?of=${encodeURIComponent(location.pathname)}`);
  if (!version.ok) throw new Error(await version.text());
  if (!isForced && (await version.text()) === document.body.dataset.version) return;
  const page = parsePage(await (await fetch(address)).text());
  // A page that has become an error must not take a half-written comment with it.
  const losesText = all<HTMLTextAreaElement>("textarea").some(({ id, value }) => value && !byId(id, page));
  const isOvertaken = posts !== postsBefore || address !== location.pathname + location.search;
  if (!isOvertaken && page.body.dataset.version && !losesText) update(page, "news");
}

export function watchForChanges(): void {
  holdSubjects(document);
  document.addEventListener("click", ({ target }) => {
    if (target !== byId("go-on")) return;
    // Only what is on the page now has been read, whatever the next refresh brings.
    for (const field of all<HTMLInputElement>("[data-newest]")) {
      field.value = field.dataset.newest ?? "";
      shown.set(field.name, field.value);
    }
    byId("outdated")?.replaceChildren();
  });
  let wasAway = false;
  const poll = async (): Promise<void> => {
    try {
      if (!document.hidden) {
        await refresh({ isForced: wasAway });
        wasAway = false;
      }
    } catch {
      const words = "The dashboard's server does not answer, so this page may be out of date.";
      if (!wasAway)
        byId("caveat")?.replaceChildren(
          Object.assign(document.createElement("p"), { className: "banner", textContent: words }),
        );
      wasAway = true;
    }
    setTimeout(poll, POLL);
  };
  setTimeout(poll, POLL);
}
