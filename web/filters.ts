import { filterOf, limitOf, matches, queryOf } from "../src/dashboard/filter.ts";
import { all, byId } from "./dom.ts";

/** The URL is where the filter is kept. */
export function watchFilter(onChange: () => void): void {
  const form = byId<HTMLFormElement>("filter");
  if (!form) return;
  const fields = all<HTMLInputElement>("[name]", form);
  for (const field of fields) field.value = new URLSearchParams(location.search).get(field.name) ?? "";
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const query = new URLSearchParams(fields.map(({ name, value }) => [name, value]));
    history.replaceState(null, "", location.pathname + queryOf(filterOf(query)));
    onChange();
  });
}

/** For a page without a server to ask, which has every row. */
export function applyFilter(): void {
  const lists = byId("lists");
  if (!lists) return;
  const filter = filterOf(new URLSearchParams(location.search));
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
  byId("none")?.toggleAttribute("hidden", found.size > 0);
  byId("found")?.replaceChildren(`${found.size.toLocaleString("en-US")} task${found.size === 1 ? "" : "s"}`);
}
