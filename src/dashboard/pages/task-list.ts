import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { ISSUE_TYPES, STATUSES } from "../../protocol/names.ts";
import { type Filter, matches } from "../filter.ts";
import type { IssueView } from "../model/issue-view.ts";
import { turnOf } from "../model/summary.ts";
import { asksServer, type Html, type View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { layout } from "./layout.ts";
import { empty, options, section } from "./parts.ts";
import { Lists, type Row } from "./task-groups.ts";

/** A static site carries this text in its list, so it has only the start of each description. */
function searchText({ issue, status }: IssueView, isWhole: boolean): string {
  const { number, title, author, labels, body } = issue;
  return [`#${number}`, title, author.login, ...labels, status, isWhole ? body : previewOf(body, 240)]
    .join(" ")
    .toLowerCase();
}

export function taskListPage(view: View, filter: Filter): Html {
  const rows = view.site.work.map((task): Row => {
    const fields = {
      text: asksServer(view) && !filter.q ? "" : searchText(task, asksServer(view)),
      status: task.status,
      kind: task.type ?? "",
      turn: turnOf(task, view.viewer),
    };
    return { ...fields, task, isMatch: matches(fields, filter) };
  });
  const groups = STATUSES.map((status) => ({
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
    <div id="none" ${found > 0 && "hidden"}>${empty(rows.length > 0 ? "No task matches." : `There are no tasks yet.${view.viewer ? " File one with “New issue”." : ""}`)}</div>
    <div id="lists" ${found === 0 && "hidden"}>${content}</div>`,
  );
}

function filterForm({ site, viewer }: View, filter: Filter): Html {
  const same = (names: readonly string[]): [string, string][] => names.map((name) => [name, name]);
  const turns: [string, string][] = [
    ["", "Any turn"],
    ["person", "Waits on a person"],
    ["machine", "Under way"],
    ["nobody", "Finished"],
  ];
  if (viewer) turns.splice(1, 0, ["you", "Waits on you"]);
  return html`<form id="filter" role="search" action="${site.paths.page("tasks")}">
    <input id="q" type="search" name="q" value="${filter.q}" placeholder="Search (press /)" aria-label="Search" autocomplete="off">
    <select name="status" aria-label="Status">${options([["", "Any status"], ...same(STATUSES)], filter.status)}</select>
    <select name="kind" aria-label="Kind">${options([["", "Any kind"], ...same(ISSUE_TYPES)], filter.kind)}</select>
    <select name="turn" aria-label="Whose turn">${options(turns, filter.turn)}</select>
    <button class="unscripted">Filter</button>
  </form>`;
}
