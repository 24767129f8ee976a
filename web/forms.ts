import { all, byId, stored } from "./dom.ts";
import { areButtonsHeld, holdButtons } from "./hold.ts";
import { parsePage, refresh, update } from "./live.ts";

const TYPED = "#composer textarea, [data-checked] :is(textarea, select, input:not([type]), [data-base])";

function kept(key: string, value?: string | null): string | null {
  return stored(() => sessionStorage, `epm-typed ${location.pathname} ${key}`, value);
}

function complain(...words: (string | Node)[]): void {
  byId("problem")?.replaceChildren(...words);
  byId("problem")?.scrollIntoView({ block: "nearest" });
}

/** Forms are sent from here, so that no failure, not even a server that has gone, loses what was typed. */
export function watchForms(): void {
  for (const field of all<HTMLInputElement>(TYPED))
    field.value = JSON.parse(kept(field.id) ?? "null") ?? field.value;
  document.addEventListener("input", ({ target }) => {
    const field = target as HTMLInputElement;
    // An edit that outlasts its page must still know the text that it began from.
    if (field.matches(TYPED))
      for (const one of all<HTMLInputElement>(TYPED)) kept(one.id, JSON.stringify(one.value));
    if (field.id === "person") field.form?.requestSubmit();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target === byId("text"))
      byId("comment")?.click();
  });
  // A refusal moves the page, so the second half of a double click could land on its tick box.
  document.addEventListener("click", (event) => {
    if (areButtonsHeld() && (event.target as Element).closest(".tick")) event.preventDefault();
    if ((event.target as Element).closest("[data-discards]")) for (const { id } of all(TYPED)) kept(id, null);
  });
  document.addEventListener("submit", (event) => {
    const form = event.target as HTMLFormElement;
    if (form.method !== "post") return;
    event.preventDefault();
    const button = event.submitter as HTMLButtonElement | null;
    if (form.id === "act-as") return void switchUser(form);
    if (
      areButtonsHeld() ||
      (button?.dataset.confirm && !confirm(`${button.value}? ${button.dataset.confirm}`))
    )
      return;
    holdButtons(
      send(form, button).catch(() =>
        complain(
          "The dashboard's server does not answer. Send it again when it is back: it will not be posted twice.",
        ),
      ),
    );
  });
}

export function fieldsOf(form: HTMLFormElement, button: HTMLButtonElement | null = null): URLSearchParams {
  return new URLSearchParams(new FormData(form, button) as unknown as string[][]);
}

async function switchUser(form: HTMLFormElement): Promise<void> {
  await fetch(form.action, { method: "POST", body: fieldsOf(form) })
    .then(() => refresh({ isForced: true }))
    .catch(() => form.reset());
}

/** A post that got no clear answer may have arrived, so sending it again must be known for the same post. */
function nameAsBefore(body: URLSearchParams): void {
  const said = JSON.stringify(["say", "title", "text", "spec"].map((name) => body.get(name)));
  if (kept("unanswered") === said) body.set("once", kept("once") ?? "");
  kept("unanswered", said);
  kept("once", body.get("once"));
}

async function send(form: HTMLFormElement, button: HTMLButtonElement | null): Promise<void> {
  const typed = all<HTMLInputElement>(TYPED).map((field) => ({ field, sent: field.value }));
  const body = fieldsOf(form, button);
  nameAsBefore(body);
  const response = await fetch(form.action, { method: "POST", body });
  const text = await response.text();
  if (response.status < 500) kept("unanswered", null);
  const page = parsePage(text);
  const problem = byId("problem", page);
  const isElsewhere = new URL(response.url).pathname !== location.pathname;
  if (!response.ok && (!problem || isElsewhere))
    return complain(...(problem?.childNodes ?? [byId("main", page)?.textContent ?? text]));
  // What was typed while it was on its way has not been posted.
  for (const { field, sent } of response.ok && button?.dataset.leavesText === undefined ? typed : []) {
    if (field.value !== sent) continue;
    kept(field.id, null);
    if (!isElsewhere) field.value = "";
  }
  if (isElsewhere) return location.assign(response.url);
  update(page, "answer");
  if (!response.ok) byId("problem")?.scrollIntoView({ block: "nearest" });
}
