import { filterOf, hasWords, ignoredIn, limitOf, matches, queryOf } from "../src/dashboard/filter.ts";
import { all, byId } from "./dom.ts";

/** The URL is where the filter is kept, so Back undoes a change. The letters of one search are one change. */
export function watchFilter(onChange: () => void): void {
  const form = byId<HTMLFormElement>("filter");
  if (!form) return;
  const fields = all<HTMLInputElement>("[name]", form);
  let typedIn: EventTarget | null = null;
  const fill = (): void => {
    const filter: Record<string, string> = filterOf(new URLSearchParams(location.search));
    for (const field of fields) field.value = filter[field.name] ?? "";
    typedIn = null;
  };
  fill();
  addEventListener("popstate", () => {
    fill();
    onChange();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    const query = new URLSearchParams(fields.map(({ name, value }) => [name, value]));
    history[target === typedIn ? "replaceState" : "pushState"](
      null,
      "",
      location.pathname + queryOf(filterOf(query)),
    );
    typedIn = target === byId("q") ? target : null;
    onChange();
  });
}

function showFound(amount: number, noun: string): void {
  byId("none")?.toggleAttribute("hidden", amount > 0);
  byId("found")?.replaceChildren(`${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`);
}

function filterGallery(gallery: HTMLElement): void {
  const { q } = filterOf(new URLSearchParams(location.search));
  for (const card of all("[data-text]", gallery)) card.hidden = !hasWords(card.dataset.text ?? "", q);
  const shownIn = (part: HTMLElement): number => all("[data-text]:not([hidden])", part).length;
  for (const group of all("section", gallery)) group.hidden = shownIn(group) === 0;
  showFound(shownIn(gallery), "result");
}

function filterLog(log: HTMLElement): void {
  const wanted = filterOf(new URLSearchParams(location.search)).q.toLowerCase();
  const lines = all(":scope > div", log);
  for (const line of lines) {
    line.hidden = !line.lastChild?.textContent?.toLowerCase().includes(wanted);
    // Its number leads out of the search, to the line among the others.
    line.querySelector("a")?.setAttribute("href", `${location.pathname}#${line.id}`);
  }
  const attempt = log.closest("details");
  const found = lines.filter(({ hidden }) => !hidden).length;
  attempt
    ?.querySelector(".matches")
    ?.replaceChildren(wanted && `${found} ${found === 1 ? "has" : "have"} it.`);
  if (attempt && wanted) attempt.open = true;
}

/** For a page without a server to ask, which has every row. */
export function applyFilter(): void {
  const lists = byId("lists");
  for (const gallery of all("#gallery")) filterGallery(gallery);
  for (const log of all(".log")) filterLog(log);
  if (!lists) return;
  const query = new URLSearchParams(location.search);
  const filter = filterOf(query);
  byId("ignored")?.replaceChildren(ignoredIn(query));
  const rows = all("[data-text]", lists).filter(
    ({ dataset: { text = "", status = "", kind = "", turn = "" } }) =>
      matches({ text, status, kind, turn }, filter),
  );
  const found = new Set(rows.map(({ dataset }) => dataset.task));
  for (const group of all("[data-limit]", lists)) {
    const limit = limitOf(Number(group.dataset.limit), filter);
    let size = 0;
    for (const item of all("[data-task]", group))
      item.hidden = !(found.has(item.dataset.task) && ++size <= limit);
    for (const label of all(".size", group)) label.textContent = String(size);
    for (const part of [group, ...all("[data-if]", group)])
      if (part.dataset.if) part.hidden = (part.dataset.if === "any") === (size === 0);
    for (const link of all<HTMLAnchorElement>(".more", group)) {
      const narrowed = link.dataset.only ? { status: link.dataset.only } : { turn: filter.turn || "person" };
      link.hidden = size <= limit;
      link.setAttribute("href", queryOf({ ...filter, ...narrowed, all: "1" }));
    }
  }
  lists.hidden = found.size === 0;
  showFound(found.size, "task");
}
