import { all, byId, stored } from "./dom.ts";
import { parsePage, refresh, update } from "./live.ts";

const TYPED = "#composer textarea, #new-issue :is(textarea, select, input:not([type=hidden]))";

let isSending = false;

function draft(field: HTMLInputElement, value?: string | null): string | null {
  return stored(() => sessionStorage, `epm-draft ${location.pathname} ${field.id}`, value);
}

function complain(words: string): void {
  byId("problem")?.replaceChildren(words);
}

/** Forms are sent from here, so that no failure, not even a server that has gone, loses what was typed. */
export function watchForms(): void {
  for (const field of all<HTMLInputElement>(TYPED)) field.value = draft(field) ?? field.value;
  document.addEventListener("input", ({ target }) => {
    const field = target as HTMLInputElement;
    if (field.matches(TYPED)) draft(field, field.value);
    if (field.id === "person") field.form?.requestSubmit();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target === byId("text"))
      byId("comment")?.click();
  });
  document.addEventListener("submit", (event) => {
    const form = event.target as HTMLFormElement;
    if (form.method !== "post") return;
    event.preventDefault();
    const button = event.submitter as HTMLButtonElement | null;
    if (form.id === "act-as") return void switchUser(form);
    if (isSending || (button?.dataset.confirm && !confirm(`${button.value}? ${button.dataset.confirm}`)))
      return;
    isSending = true;
    document.documentElement.classList.add("sending");
    send(form, button)
      .catch(() =>
        complain(
          "The dashboard's server does not answer. Check whether that arrived before you send it again.",
        ),
      )
      .finally(() => {
        isSending = false;
        document.documentElement.classList.remove("sending");
      });
  });
}

function post(form: HTMLFormElement, button: HTMLButtonElement | null): Promise<Response> {
  const fields = new FormData(form, button) as unknown as string[][];
  return fetch(form.action, { method: "POST", body: new URLSearchParams(fields) });
}

async function switchUser(form: HTMLFormElement): Promise<void> {
  await post(form, null)
    .then(() => refresh({ isForced: true }))
    .catch(() => form.reset());
}

async function send(form: HTMLFormElement, button: HTMLButtonElement | null): Promise<void> {
  const typed = all<HTMLInputElement>(TYPED).map((field) => ({ field, sent: field.value }));
  const response = await post(form, button);
  const text = await response.text();
  const page = parsePage(text);
  if (!response.redirected && !byId("problem", page))
    return complain(byId("main", page)?.textContent ?? text);
  const isElsewhere = new URL(response.url).pathname !== location.pathname;
  // What was typed while it was on its way has not been posted, and a push posts no text.
  for (const { field, sent } of response.redirected && button?.id !== "push" ? typed : []) {
    if (field.value !== sent) continue;
    draft(field, null);
    if (!isElsewhere) field.value = "";
  }
  if (isElsewhere) return location.assign(response.url);
  if (byId("problem", page))
    update(page, button?.id === "comment" && response.redirected ? "remark" : "decision");
}
