import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import type { Comment } from "../../pipeline/history/timeline.ts";
import type { Entry } from "../model/entries.ts";
import type { IssueView } from "../model/issue-view.ts";
import type { Html, View } from "../site.ts";
import { type Content, empty, nameOf, section, statusBadge, timeOf, verdictBadge } from "./parts.ts";

/** The newest events, whose text comes with the page. */
const SENT_WHOLE = 20;
const REFUSALS_SHOWN = 20;
const OBJECTIONS = { refused: "not counted", skipped: "skipped a gate" };

export function anchorOf(id: string): string {
  return `issuecomment-${id}`;
}

export function timelineSection(
  view: View,
  task: IssueView,
  entries: readonly Entry[],
  isWhole: boolean,
): Html {
  const rows = entries.map((entry, index) =>
    row(view, task, entry, isWhole || index >= entries.length - SENT_WHOLE),
  );
  const list =
    rows.length > 0 ? html`<ol class="timeline panel">${rows}</ol>` : empty("Nothing has happened yet.");
  return section("timeline", "Timeline", list, count(entries.length, "event"));
}

function row(view: View, task: IssueView, entry: Entry, isSent: boolean): Html {
  const { item, form, kind, preview, verdicts, movedTo, objections, isUnanswered } = entry;
  const counts = !objections.some((objection) => objection.kind === "refused") && !isUnanswered;
  const marks = [...new Set(objections.map((objection) => OBJECTIONS[objection.kind]))];
  const line = html`<span class="kind ${form}">${kind}</span><span class="gist">${verdicts.map((verdict) => verdictBadge(verdict, counts))}${marks.map((mark) => html`<span class="badge warn">${mark}</span>`)}${isUnanswered && html`<span class="badge">not answered</span>`}<span class="preview">${preview}</span>${movedTo && statusBadge(movedTo)}</span><span class="by">${nameOf(item.actor)}</span><span class="when">${timeOf(item.at)}</span>`;
  if (item.type !== "comment") return html`<li id="${anchorOf(item.id)}" class="row">${line}</li>`;
  const reasons = objections.map(
    ({ reason }) => html`<div class="banner">${view.site.markdown(task, reason)}</div>`,
  );
  const own = view.site.paths.task(task.issue.number);
  const body = isSent
    ? eventText(view, task, item)
    : html`<div class="event" data-edited="${item.edit?.at ?? 0}" data-source="${own}/events/${item.id}"><a href="${own}?whole#${anchorOf(item.id)}">Show the text</a></div>`;
  return html`<li><details id="${anchorOf(item.id)}"><summary class="row">${line}</summary>${reasons}${body}</details></li>`;
}

export function eventText({ site }: Pick<View, "site">, task: IssueView, { body, edit }: Comment): Html {
  return html`<div class="event" data-edited="${edit?.at ?? 0}">${site.markdown(task, body)}${edit && html`<p class="aside">Edited by ${nameOf(edit.by)} ${timeOf(edit.at)}</p>`}</div>`;
}

export function objectionsSection({ site }: View, task: IssueView, entries: readonly Entry[]): Content {
  const all = entries.flatMap((entry) => entry.objections.map((objection) => ({ ...entry, objection })));
  if (all.length === 0) return null;
  const items = all
    .slice(-REFUSALS_SHOWN)
    .map(
      ({ item, kind, objection }) =>
        html`<li><div class="line"><a class="kind" href="#${anchorOf(item.id)}">${kind}</a><span class="badge warn">${objection.code}</span><span class="aside">${nameOf(item.actor)} ${timeOf(item.at)}</span></div>${site.markdown(task, objection.reason)}</li>`,
    );
  const cut =
    all.length > REFUSALS_SHOWN && `The last ${REFUSALS_SHOWN} of ${all.length}; the timeline has them all`;
  return section("refusals", "Refused and out of turn", html`<ul class="waiting panel">${items}</ul>`, cut);
}
