import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { fill } from "../../write-up/fill.ts";
import type { Catalog } from "../catalog.ts";
import { checkDraft, type Finding } from "../editing/findings.ts";
import { type Edited, type Part, partOf, tableOfDraft, tidy } from "../editing/parts.ts";
import { baseOf, isSeen, problemsOfEdit, versionOf } from "../editing/saving.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { type Draft, formFields } from "./composer.ts";
import { codeBox, findingList } from "./findings.ts";
import { layout, problemPage } from "./layout.ts";
import { type Content, taskLink } from "./parts.ts";
import { lineChanges } from "./plan.ts";

const NAMES = { spec: "Run spec", text: "Text", draft: "Write-up" } as const;

export function editorPage(
  view: View,
  catalog: Catalog,
  task: IssueView,
  wanted: string | undefined,
  draft?: Draft,
): Html {
  const part = partOf(catalog.tasks, task, wanted);
  if (!part)
    return problemPage(
      view,
      "This result is published",
      draft?.problem || "It can be edited on GitHub, or superseded by a new one.",
    );
  const there = part.read(task.issue);
  const edited = draft ? tidy(draft.fields) : (there ?? tidy({}));
  const base = draft ? baseOf(draft.fields) : edited;
  const own = view.site.paths.task(task.issue.number);
  const title = `Edit the ${part.kind === "draft" ? "draft" : NAMES[part.kind].toLowerCase()}`;
  const { checked, preview } =
    part.kind === "draft"
      ? draftPreview(view, task, edited)
      : { checked: specFindings(view, problemsOfEdit(catalog, task, part, edited)), preview: null };
  return layout(
    view,
    `${title} of #${task.issue.number}`,
    null,
    html`<div class="title"><p>${taskLink(view, task)}</p><h1>${title}</h1></div>
    <div class="${preview && "halves"}">
      <form id="editor" class="panel fields" method="post" action="${own}/edit?part=${part.kind}" data-checked>
        <input type="hidden" name="part" value="${part.kind}">
        <input type="hidden" id="${part.kind}-base-title" name="base-title" value="${base.title}" data-owned data-base><input type="hidden" id="${part.kind}-base-text" name="base-text" value="${base.text}" data-owned data-base>
        ${formFields(view, draft)}
        <div id="conflict" role="alert">${draft && !isSeen(there, { ...draft.fields, read: "" }) && conflict(base, there)}</div>
        ${part.kind !== "spec" && html`<label for="${part.kind}-title">Title</label><input id="${part.kind}-title" name="title" value="${edited.title}" maxlength="256" required>`}
        ${codeBox(`${part.kind}-text`, "text", NAMES[part.kind], edited.text)}
        <p class="aside">${advice(task, part)}</p>
        <div class="foot">${checked}<div class="buttons"><button class="first">Save</button><button class="unscripted" name="say" value="check">Check</button><a class="button" href="${own}" data-discards>Cancel</a>${part.kind === "spec" && html`<a href="?part=text">Edit the title and the whole text</a>`}</div></div>
      </form>
      ${preview}
    </div>`,
  );
}

function advice({ folded: { state } }: IssueView, { kind }: Part): Content {
  if (kind === "draft")
    return html`Write <code>{{ accuracy method=adam }}</code> in place of a number, and it is filled in from the results. Each save is a round of the final review.`;
  if (state.plan?.spec && !state.plan.builtin && !state.plan.specFromIssue)
    return "The plan has a spec of its own, and that is the one that runs. A change here takes a new plan.";
  return "A changed spec needs a new plan, and nothing runs before a writer approves that.";
}

function conflict(base: Edited, there: Edited | null): Html {
  if (!there)
    return html`<p class="problem">The issue's spec has been moved or broken since you began. Copy your text, and edit the whole text.</p>`;
  const whole = ({ title, text }: Edited): string => (title ? `${title}\n${text}` : text);
  const version = versionOf(there);
  return html`<div class="problem">Somebody has made this change since you began. Take it into your text, or cancel to start from theirs.
    ${lineChanges(whole(base), whole(there))}<details id="theirs"><summary>Their whole text</summary><pre>${whole(there)}</pre></details>
    <label class="tick"><input type="checkbox" id="read-${version}" name="read" value="${version}"> I have read it, and my text replaces it</label></div>`;
}

export function specFindings(view: View, problems: readonly Finding[]): Html {
  return findingList(
    view,
    problems.length > 0
      ? `The spec has ${count(problems.length, "problem")}.`
      : "No problem was found in the spec.",
    problems,
  );
}

function draftPreview(view: View, task: IssueView, edited: Edited): { checked: Html; preview: Html } {
  const { tasks } = view.site.source;
  const { verdict, findings, marked } = checkDraft(tasks, task, edited);
  const table = tableOfDraft(tasks, task);
  const whole = `# ${marked.title}\n${marked.text}`;
  return {
    checked: findingList(view, verdict, findings),
    preview: html`<section id="preview" class="panel text" aria-label="Preview">${view.site.markdown(task, table ? fill(whole, table).text : whole)}</section>`,
  };
}
