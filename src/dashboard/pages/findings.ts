import { html, raw } from "hono/html";
import { count } from "../../messages/text/format.ts";
import type { Finding } from "../editing/findings.ts";
import type { Html, View } from "../site.ts";
import { renderMarkdown } from "../text/markdown.ts";
import { NOWHERE, Targets } from "../text/targets.ts";

const FINDINGS_SHOWN = 50;

/** The script numbers its lines, and marks those that `findingList` names. */
export function codeBox(id: string, name: string, label: string, text: string, placeholder = ""): Html {
  // A browser drops a line break that opens a text area, so one is put there to be dropped.
  return html`<label for="${id}">${label}</label>
    <div class="numbered" data-owned><textarea id="${id}" name="${name}" class="code" rows="14" spellcheck="false" placeholder="${placeholder}" aria-describedby="findings">${`\n${text}`}</textarea></div>`;
}

export function findingList({ site }: View, verdict: string, findings: readonly Finding[]): Html {
  const targets = new Targets(`${NOWHERE}/issues/1`, site.paths, () => false);
  const items = findings
    .slice(0, FINDINGS_SHOWN)
    .map(
      ({ line, message, isDoubt }) =>
        html`<li class="${isDoubt ? "unconfirmed" : "contradicted"}" data-line="${line}"><b>${typeof line === "number" ? `Line ${line}` : line}</b> <div class="prose">${raw(renderMarkdown(message, targets))}</div></li>`,
    );
  return html`<div id="findings" tabindex="0"><p role="status">${verdict}</p><ul>${items}</ul>${findings.length > items.length && html`<p class="aside">And ${count(findings.length - items.length, "more finding")}.</p>`}</div>`;
}
