import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { ISSUE_TYPES } from "../../protocol/names.ts";
import { type Filter, filterOf, ignoredIn, matches, SHOWN_STATUSES, searchText } from "../filter.ts";
import { perTask } from "../model/issue-view.ts";
import { shownStatus, turnOf } from "../model/summary.ts";
import { asksServer, type Html, type View } from "../site.ts";
import { layout } from "./layout.ts";
import { empty, options, searchBox, section } from "./parts.ts";
import { Lists, type Row } from "./task-groups.ts";

export const searchTextOf = perTask((task): string => {
  const { number, title, author, labels, body } = task.issue;
  return searchText(`#${number}`, title, author.login, ...labels, shownStatus(task), body);
});

export function taskListPage(view: View, query: URLSearchParams): Html {
  const filter = filterOf(query);
  const rows = view.site.work.map((task): Row => {
    const fields = {
      text: asksServer(view) && !filter.q ? "" : searchTextOf(task),
      status: shownStatus(task),
      kind: task.type ?? "",
      turn: turnOf(task, view.viewer),
    };
    return { ...fields, task, isMatch: matches(fields, filter) };
  });
  const groups = SHOWN_STATUSES.map((status) => ({
    status,
    own: rows.filter((row) => row.status === status),
  })).filter(({ own }) => own.length > 0);
  const lists = new Lists(view, filter);
  const found = rows.filter(({ isMatch }) => isMatch).length;
  const waiting = ["you", "others"].flatMap((turn) => rows.filter((row) => row.turn === turn));
  const content = [
    section("waiting", "Waiting on a person", lists.waiting(waiting)),
    section(
      "board",
      "Board",
      html`<div class="board">${groups.map(({ status, own }) => lists.column(status, own))}</div>`,
    ),
    section(
      "table",
      "By status",
      html`<div class="panel"><table class="list tasks">
      <thead><tr><th scope="col">Task</th><th scope="col" class="wide">Kind</th><th scope="col" class="wide">Author</th><th scope="col" class="wide">Turn</th><th scope="col" class="amount">GPU-hours</th><th scope="col" class="amount wide">Updated</th></tr></thead>
      ${groups.map(({ status, own }) => lists.tableGroup(status, own))}
    </table></div>`,
    ),
  ];
  return layout(
    view,
    "All tasks",
    "tasks",
    html`
    <div class="heading"><h1>All tasks</h1><span id="found" class="aside" role="status">${count(found, "task")}</span>${filterForm(view, filter)}</div>
    <p id="ignored" class="problem" role="status">${ignoredIn(query)}</p>
    <div id="none" ${found > 0 && "hidden"}>${empty(rows.length > 0 ? "No task matches." : `There are no tasks yet.${view.viewer ? " File one with “New issue”." : ""}`)}</div>
    <div id="lists" ${found === 0 && "hidden"}>${content}</div>`,
  );
}

function filterForm({ site, viewer }: View, filter: Filter): Html {
  const turns: [string, string][] = [
    ["", "Any turn"],
    ["person", "Waits on a person"],
    ["machine", "Under way"],
    ["nobody", "Finished"],
  ];
  if (viewer) turns.splice(1, 0, ["you", "Waits on you"]);
  return html`<form id="filter" role="search" action="${site.paths.page("tasks")}">
    ${searchBox(filter.q)}
    <select name="status" aria-label="Status">${options([["", "Any status"], ...SHOWN_STATUSES], filter.status)}</select>
    <select name="kind" aria-label="Kind">${options([["", "Any kind"], ...ISSUE_TYPES], filter.kind)}</select>
    <select name="turn" aria-label="Whose turn">${options(turns, filter.turn)}</select>
    <input type="hidden" name="all" value="${filter.all}">
    <button class="unscripted">Filter</button>
  </form>`;
}
