import { html } from "hono/html";
import { comparedOf, specOfTask } from "../model/compared.ts";
import { shownStatus } from "../model/summary.ts";
import type { Html, View } from "../site.ts";
import { compareTables, pickedIn } from "./compare-tables.ts";
import { layout } from "./layout.ts";
import { empty, statusBadge, titleOf } from "./parts.ts";

export function comparePage(view: View, query: URLSearchParams): Html {
  const { site, live } = view;
  const tasks = site.work.filter(specOfTask).sort((a, b) => b.issue.number - a.issue.number);
  const picked = pickedIn(query).flatMap(
    (number) => tasks.find(({ issue }) => issue.number === number) ?? [],
  );
  const choices = tasks.map((task) => {
    const { number } = task.issue;
    return html`<li id="p${number}"><label><input type="checkbox" name="task" value="${number}" ${picked.includes(task) && "checked"} ${!live && html`data-compared="${site.paths.data(number, "compared.js")}"`}><span><span class="number">#${number}</span> ${titleOf(task)}</span>${statusBadge(shownStatus(task))}</label></li>`;
  });
  return layout(
    view,
    "Compare",
    "compare",
    html`<div class="heading"><h1>Compare experiments</h1><input id="narrow" class="scripted" type="search" placeholder="Find an experiment" aria-label="Find an experiment" data-owned></div>
    ${
      choices.length > 0
        ? html`<form id="picker" action="${site.paths.page("compare")}"><ul class="panel">${choices}</ul><button class="unscripted">Compare</button></form>`
        : empty("No issue has a run spec yet.")
    }
    <div id="compared">${compareTables(picked.map((task) => comparedOf(site, task)))}</div>`,
  );
}
