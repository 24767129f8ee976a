import morphdom from "morphdom";
import { all, byId, make } from "./dom.ts";
import { fieldsOf } from "./forms.ts";
import { parsePage } from "./live.ts";

const PAUSE = 350;

/** Numbers the lines of a form's box, and has the server check it whenever typing pauses. */
export function watchEditor(): void {
  const [form] = all<HTMLFormElement>("[data-checked]");
  const [box] = all<HTMLTextAreaElement>(".numbered textarea");
  if (!form || !box) return;
  // A copy of the text lies under the box and wraps as it does, so each number stays beside its line.
  const copy = make("div", { className: "lines", ariaHidden: "true" });
  box.before(copy);
  const number = (): void => {
    const marks = new Map(
      all("#findings [data-line]")
        .reverse()
        .map(({ dataset, className }) => [Number(dataset.line), className]),
    );
    copy.replaceChildren(
      ...box.value
        .split("\n")
        .map((line, at) => make("div", { className: marks.get(at + 1) ?? "" }, line || " ")),
    );
  };
  let [timer, checks] = [0, 0];
  const check = async (): Promise<void> => {
    const turn = ++checks;
    const body = fieldsOf(form);
    body.set("say", "check");
    const page = parsePage(await (await fetch(form.action, { method: "POST", body })).text());
    if (turn !== checks) return;
    for (const id of ["findings", "preview", "conflict"]) {
      const [old, fresh] = [byId(id), byId(id, page)];
      if (old && fresh)
        morphdom(old, fresh, { onBeforeElUpdated: (one) => !one.matches("input, #theirs[open]") });
    }
    number();
  };
  const checkSoon = (): void => {
    number();
    clearTimeout(timer);
    // Saving says so if the server is away.
    timer = setTimeout(() => void check().catch(() => {}), PAUSE);
  };
  form.addEventListener("input", checkSoon);
  document.addEventListener("epm-updated", checkSoon);
  document.addEventListener("click", ({ target }) => {
    const line = Number((target as Element).closest<HTMLElement>("#findings [data-line]")?.dataset.line);
    if (!line) return;
    const start = box.value
      .split("\n")
      .slice(0, line - 1)
      .reduce((sum, { length }) => sum + length + 1, 0);
    box.focus({ preventScroll: true });
    box.setSelectionRange(start, start);
    copy.children[line - 1]?.scrollIntoView({ block: "center" });
  });
  checkSoon();
}
