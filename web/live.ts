import morphdom from "morphdom";
import { all, byId, make } from "./dom.ts";
import { holdButtons } from "./hold.ts";
import { showTimes } from "./times.ts";

const POLL = 1_500;
/** A running machine's rent grows though nothing changes. */
const POLLS_UNTIL_REDRAWN = 40;

/** Counts posts, so that a page which was asked for before one does not replace its answer. */
let posts = 0;

export function parsePage(text: string): Document {
  return new DOMParser().parseFromString(text, "text/html");
}

/** Brings the page up to date, and leaves alone what its reader is doing: text, focus and open details. */
export function update(page: Document, cause: "news" | "answer"): void {
  if (cause === "answer") posts++;
  else byId("problem", page)?.replaceChildren(...(byId("problem")?.cloneNode(true).childNodes ?? []));
  const buttonsOf = (one: Document): string => String(all("#composer [name=say]", one).map(({ id }) => id));
  if (buttonsOf(page) !== buttonsOf(document)) holdButtons();

  showTimes(page);
  const focused = document.activeElement;
  morphdom(document.body, page.body, { onBeforeElUpdated: mayChange });
  document.title = page.title;
  if (focused instanceof HTMLElement && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
  document.dispatchEvent(new Event("epm-updated"));
}

function mayChange(old: HTMLElement, fresh: HTMLElement): boolean {
  if (old.matches("[data-owned], textarea, select:not(#person), input:not([type=hidden])")) return false;
  // A search opens what it finds.
  if (old instanceof HTMLDetailsElement && !fresh.matches("[data-found]"))
    fresh.toggleAttribute("open", old.open);
  const isFetched =
    fresh.dataset.source && !old.dataset.source && old.dataset.edited === fresh.dataset.edited;
  return !isFetched && !old.isEqualNode(fresh);
}

/** Fetches the page again, unless it is as it was. */
export async function refresh({ isForced }: { isForced: boolean }): Promise<void> {
  const [postsBefore, address] = [posts, location.pathname + location.search];
  const version = await fetch(`/version?of=${encodeURIComponent(location.pathname)}`);
  if (!version.ok) throw new Error(await version.text());
  if (!isForced && (await version.text()) === document.body.dataset.version) return;
  const wanted = new URL(address, location.href);
  for (const { name, value } of all<HTMLInputElement>("[data-seen]"))
    if (value) wanted.searchParams.set(name, value);
  const page = parsePage(await (await fetch(wanted)).text());
  // A page that has become an error must not take a half-written comment with it.
  const losesText = all<HTMLTextAreaElement>("textarea").some(({ id, value }) => value && !byId(id, page));
  const isOvertaken = posts !== postsBefore || address !== location.pathname + location.search;
  if (!isOvertaken && page.body.dataset.version && !losesText) update(page, "news");
}

export function watchForChanges(): void {
  let [wasAway, polls] = [false, 0];
  const poll = async (): Promise<void> => {
    try {
      if (!document.hidden) {
        await refresh({ isForced: wasAway || ++polls % POLLS_UNTIL_REDRAWN === 0 });
        wasAway = false;
      }
    } catch {
      const words = "The dashboard's server does not answer, so this page may be out of date.";
      if (!wasAway) byId("caveat")?.replaceChildren(make("p", { className: "banner" }, words));
      wasAway = true;
    }
    setTimeout(poll, POLL);
  };
  setTimeout(poll, POLL);
}
