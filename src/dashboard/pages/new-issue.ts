import { html } from "hono/html";
import { ISSUE_TYPES } from "../../protocol/names.ts";
import type { Limits } from "../../protocol/spec/check-spec.ts";
import { problemsOfNew } from "../editing/findings.ts";
import type { Html, View } from "../site.ts";
import { type Draft, formFields } from "./composer.ts";
import { specFindings } from "./editor.ts";
import { codeBox, findingList } from "./findings.ts";
import { layout } from "./layout.ts";
import { options } from "./parts.ts";

const SPEC_SHAPE = `gpu_hours: 2
ref: main
steps:
  train: python3 train.py --seed "$EPM_CELL_SEED"
cells: { seed: [1, 2] }
delivers: [results.json]`;

/** `example` is an issue that this repository can run as it stands. */
export function newIssuePage(
  view: View,
  limits: Limits,
  example: Draft["fields"] | undefined,
  draft?: Draft,
): Html {
  const { title = "", type = "experiment", text = "", spec = "" } = draft?.fields ?? example ?? {};
  return layout(
    view,
    "New issue",
    null,
    html`<div class="heading"><h1>New issue</h1></div>
    <form id="new-issue" class="panel fields" method="post" action="/new" data-checked>
      ${formFields(view, draft)}
      ${example && html`<p class="aside">This one runs on the example project as it stands. Change whatever you like.</p>`}
      <label for="issue-title">Title</label>
      <input id="issue-title" name="title" value="${title}" maxlength="256" required>
      <label for="issue-type">Kind</label>
      <select id="issue-type" name="type">${options(ISSUE_TYPES, type)}</select>
      <label for="issue-text">Description</label>
      <textarea id="issue-text" name="text" rows="5" placeholder="What do you want to find out, and why? A line “Parent: #12” names the experiment that it follows.">${`\n${text}`}</textarea>
      ${codeBox("issue-spec", "spec", "Run spec", spec, SPEC_SHAPE)}
      ${spec.trim() ? specFindings(view, problemsOfNew(limits, { text, spec })) : findingList(view, "", [])}
      <p id="spec-help" class="aside">YAML. Leave it empty if a planner is to write it. Without <code>ref</code>, the code goes on the branch <code>issue-N</code> and is reviewed. Nothing runs before a writer approves the plan.</p>
      <div class="buttons"><button class="first">File the issue</button></div>
    </form>`,
  );
}
