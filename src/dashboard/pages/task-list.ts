import { html } from "hono/html";
import { count } from "../../messages/format.ts";
import { ISSUE_TYPES, isFinal, STATUSES, type Status } from "../../protocol/names.ts";
import { type Filter, type Filterable, limitOf, matches, queryOf } from "../filter.ts";
import { nextOf, turnOf } from "../model/standing.ts";
import type { Task } from "../model/task.ts";
import type { Html, View } from "../site.ts";
import { previewOf } from "../text/preview.ts";
import { layout } from "./layout.ts";
import {
  budgetText,
  type Content,
  empty,
  nameOf,
  options,
  section,
  statusBadge,
  taskLink,
  timeOf,
} from "./parts.ts";

const SHOWN = { waiting: 8, column: 5, table: 25 };

interface Row extends Filterable {
  readonly task: Task;
  readonly link: Html;
  readonly isMatch: boolean;
}

const texts = new WeakMap<Task, string>();

function searchText(task: Task): string {
  const { number, title, author, labels, body } = task.issue;
  const text =
    texts.get(task) ??
    [`#${number}`, title, author.login, ...labels, task.status, previewOf(body, 240)].join(" ").toLowerCase();
  texts.set(task, text);
  return text;
}

/** Every task is in the page, and those that the filter leaves out are hidden, so that a static site can filter too. */
export function taskListPage(view: View, filter: Filter): Html {
  const rows = view.site.work.map((task): Row => {
    const fields = {
      text: searchText(task),
      status: task.status,
      kind: task.type ?? "",
      turn: turnOf(task, view.viewer),
    };
    return { ...fields, task, link: taskLink(view, task), isMatch: matches(fields, filter) };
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

const TURNS: Readonly<Record<string, string>> = {
  you: "you",
  others: "a person",
  machine: "a machine",
  nobody: "",
};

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

class Lists {
  constructor(
    private readonly view: View,
    private readonly filter: Filter,
  ) {}

  waiting(rows: readonly Row[]): Html {
    const { size, items, more } = this.group(
      rows,
      SHOWN.waiting,
      { turn: this.filter.turn || "person" },
      ({ task, link, turn }, marks) =>
        html`<li id="w${task.issue.number}" class="${turn}" ${marks}><div class="line">${link}${turn === "you" && html`<span class="badge warn">your turn</span>`}${statusBadge(task.status)}<span class="aside">${timeOf(task.past.moves.at(-1)?.at ?? 0)}</span></div>${this.view.site.markdown(task, nextOf(task))}</li>`,
    );
    return html`<div data-limit="${SHOWN.waiting}"><div data-if="none" ${size > 0 && "hidden"}>${empty("Nothing waits on a person.")}</div><ul class="waiting panel" data-if="any" ${size === 0 && "hidden"}>${items}</ul>${more}</div>`;
  }

  column(status: Status, rows: readonly Row[]): Html {
    const { size, items, more } = this.group(
      rows,
      SHOWN.column,
      { status },
      ({ task, link }, marks) => html`<li id="c${task.issue.number}" ${marks}>${link}</li>`,
    );
    return html`<div id="column-${status}" class="column ${isFinal(status) && "final"}" data-limit="${SHOWN.column}" data-if="any" ${size === 0 && "hidden"}><h3>${statusBadge(status)}<span class="size">${size}</span></h3><ul>${items}</ul>${more}</div>`;
  }

  tableGroup(status: Status, rows: readonly Row[]): Html {
    const { size, items, more } = this.group(
      rows,
      SHOWN.table,
      { status },
      ({ task, link, text, kind, turn }, marks) =>
        html`<tr id="t${task.issue.number}" ${marks} data-text="${text}" data-status="${status}" data-kind="${kind}" data-turn="${turn}"><td>${link}</td><td class="wide">${kind}</td><td class="wide">${nameOf(task.issue.author)}</td><td class="wide ${turn}">${TURNS[turn]}</td><td class="amount">${budgetText(task)}</td><td class="amount wide">${timeOf(task.issue.updatedAt)}</td></tr>`,
    );
    return html`<tbody id="group-${status}" data-limit="${SHOWN.table}" data-if="any" ${size === 0 && "hidden"}><tr class="group"><th scope="rowgroup" colspan="6">${statusBadge(status)}<span class="size">${size}</span>${more}</th></tr>${items}</tbody>`;
  }

  private group(
    rows: readonly Row[],
    usual: number,
    narrowed: Partial<Filter>,
    show: (row: Row, marks: Html) => Html,
  ): { size: number; items: Content; more: Html } {
    const limit = limitOf(usual, this.filter);
    let size = 0;
    const items = rows.map((row) =>
      show(row, html`data-task="${row.task.issue.number}" ${!(row.isMatch && ++size <= limit) && "hidden"}`),
    );
    const href = this.view.site.paths.page("tasks") + queryOf({ ...this.filter, ...narrowed, all: "1" });
    return {
      size,
      items,
      more: html`<a class="more" href="${href}" data-only="${narrowed.status ?? ""}" ${size <= limit && "hidden"}>Show all <span class="size">${size}</span></a>`,
    };
  }
}
