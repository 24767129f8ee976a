import { hasWords } from "../src/dashboard/filter.ts";
import { type Compared, compareTables, pickedIn } from "../src/dashboard/pages/compare-tables.ts";
import { all, byId, load } from "./dom.ts";

/** The URL is where the picks are kept. A server draws them with `redraw`; a static site has a file for each. */
export function watchPicker(redraw: () => void): void {
  const picker = byId("picker");
  if (!picker) return;
  const boxes = (): HTMLInputElement[] => all<HTMLInputElement>("input", picker);
  const picked = (): number[] => pickedIn(new URLSearchParams(location.search));
  const show = async (): Promise<void> => {
    for (const box of boxes()) box.checked = picked().includes(Number(box.value));
    if (!boxes()[0]?.dataset.compared) return redraw();
    const asked = location.search;
    const files = picked().flatMap(
      (number) => boxes().find(({ value }) => Number(value) === number)?.dataset.compared ?? [],
    );
    const markup = String(compareTables(await Promise.all(files.map((file) => load<Compared>(file)))));
    const place = byId("compared");
    if (place && asked === location.search) place.innerHTML = markup;
  };
  const narrow = (): void => {
    const words = byId<HTMLInputElement>("narrow")?.value ?? "";
    for (const item of all("li", picker))
      item.hidden = !hasWords(`${item.textContent} `.toLowerCase(), words);
  };
  picker.addEventListener("change", ({ target }) => {
    const { value, checked } = target as HTMLInputElement;
    const numbers = [...picked().filter((number) => number !== Number(value)), ...(checked ? [value] : [])];
    history.pushState(null, "", `?${numbers.map((number) => `task=${number}`).join("&")}`);
    void show();
  });
  addEventListener("popstate", show);
  byId("narrow")?.addEventListener("input", narrow);
  document.addEventListener("epm-updated", narrow);
  void show();
}
