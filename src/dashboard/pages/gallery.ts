import { html, raw } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { filterOf, hasWords } from "../filter.ts";
import { type CleanResult, CONFIDENCES, sourceOfResult } from "../model/clean-result.ts";
import type { IssueView } from "../model/issue-view.ts";
import { asksServer, type Html, type View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { layout } from "./layout.ts";
import { type Content, empty, searchBox, section, timeOf, withCode } from "./parts.ts";
import { searchTextOf } from "./task-list.ts";

const ORDER: readonly CleanResult["standing"][] = ["published", "draft", "superseded"];

export function galleryPage(view: View, query: URLSearchParams): Html {
  const { q } = filterOf(query);
  const all = view.site.newestFirst().flatMap((task) => (task.result ? [{ task, result: task.result }] : []));
  const found = all.filter(({ task }) => !q || hasWords(searchTextOf(task), q));
  // A page without a server has every card, and its script hides some.
  const listed = asksServer(view) ? found : all;
  const groups = [...CONFIDENCES, null].map((level) => {
    const own = ORDER.flatMap((standing) =>
      listed.filter(({ result }) => result.confidence === level && result.standing === standing),
    );
    const title = level ? `${level[0]}${level.slice(1).toLowerCase()} confidence` : "No stated confidence";
    const cards = html`<ul class="gallery">${own.map(({ task, result }) => card(view, task, result))}</ul>`;
    return own.length > 0 && section(level?.toLowerCase() ?? "unstated", title, cards);
  });
  const none =
    all.length > 0
      ? "No result matches."
      : "There are none yet. epm drafts one when a run's results are written up.";
  return layout(
    view,
    "Clean results",
    "results",
    html`<div class="heading"><h1>Clean results</h1><span id="found" class="aside" role="status">${count(found.length, "result")}</span>
      <form id="filter" role="search" action="${view.site.paths.page("results")}">${searchBox(q)}<button class="unscripted">Search</button></form></div>
    <div id="none" ${found.length > 0 && "hidden"}>${empty(none)}</div>
    <div id="gallery">${groups}</div>`,
  );
}

function card(view: View, task: IssueView, { claim, standing, successor }: CleanResult): Html {
  const { site } = view;
  const { number, body, updatedAt } = task.issue;
  const figure = site.firstFigure(task);
  const takeaways =
    body.split(/\*\*Main takeaways:?\*\*:?/i)[1]?.split(/\*\*Confidence/i)[0] ?? body.replace(/^#.*/gm, "");
  const link = (words: string, other: number | null): Content => {
    const href = other !== null && site.targetsOf(task).issue(other);
    return href && html`, ${words} <a href="${href}">#${other}</a>`;
  };
  return html`<li id="r${number}" class="panel ${standing}" ${!asksServer(view) && html`data-text="${searchTextOf(task)}"`}>
    ${figure && html`<a class="thumbnail" href="${site.paths.task(number)}" aria-label="Result #${number}">${raw(figure)}</a>`}
    <h3><a href="${site.paths.task(number)}">${withCode(claim || "(no title)")}</a></h3>
    <p>${previewOf(takeaways, 220)}</p>
    <p class="line"><span class="badge ${standing === "published" && "good"}">${standing}</span><span class="aside">#${number}${link("from", sourceOfResult(site.source.tasks, task))}${link("superseded by", successor)}</span><span class="aside">${timeOf(updatedAt)}</span></p>
  </li>`;
}
