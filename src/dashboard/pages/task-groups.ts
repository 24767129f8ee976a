import { html } from "hono/html";
import { isFinal } from "../../protocol/names.ts";
import { type Filter, type Filterable, limitOf, queryOf, type ShownStatus } from "../filter.ts";
import type { IssueView } from "../model/issue-view.ts";
import { nextOf } from "../model/summary.ts";
import { asksServer, type Html, type View } from "../site.ts";
import { budgetText, type Content, empty, nameOf, statusBadge, taskLink, timeOf } from "./parts.ts";

const SHOWN = { waiting: 8, column: 5, table: 15 };

export interface Row extends Filterable {
  readonly task: IssueView;
  readonly isMatch: boolean;
}

const TURNS: Readonly<Record<string, string>> = {
  you: "you",
  others: "a person",
  machine: "a machine",
  nobody: "",
};

/** The three ways in which the list shows its tasks. The `data-` attributes are for a static site's script. */
export class Lists {
  constructor(
    private readonly view: View,
    private readonly filter: Filter,
  ) {}

  waiting(rows: readonly Row[]): Html {
    const { size, items, more } = this.group(
      rows,
      SHOWN.waiting,
      { turn: this.filter.turn || "person" },
      ({ task, turn }, marks) =>
        html`<li id="w${task.issue.number}" class="${turn}" ${marks}><div class="line">${taskLink(this.view, task)}${turn === "you" && html`<span class="badge warn">your turn</span>`}${statusBadge(task.status)}<span class="aside">${timeOf(task.past.moves.at(-1)?.at ?? 0)}</span></div>${this.view.site.markdown(task, nextOf(task))}</li>`,
    );
    return html`<div data-limit="${SHOWN.waiting}"><div data-if="none" ${size > 0 && "hidden"}>${empty("Nothing waits on a person.")}</div><ul class="waiting panel" data-if="any" ${size === 0 && "hidden"}>${items}</ul>${more}</div>`;
  }

  column(status: ShownStatus, rows: readonly Row[]): Html {
    const { size, items, more } = this.group(
      rows,
      SHOWN.column,
      { status },
      ({ task }, marks) => html`<li id="c${task.issue.number}" ${marks}>${taskLink(this.view, task)}</li>`,
    );
    return html`<div id="column-${status}" class="column ${(status === "closed" || isFinal(status)) && "final"}" data-limit="${SHOWN.column}" data-if="any" ${size === 0 && "hidden"}><h3>${statusBadge(status)}<span class="size">${size}</span></h3><ul>${items}</ul>${more}</div>`;
  }

  tableGroup(status: ShownStatus, rows: readonly Row[]): Html {
    const { size, items, more } = this.group(
      rows,
      SHOWN.table,
      { status },
      ({ task, text, kind, turn }, marks) =>
        html`<tr id="t${task.issue.number}" ${marks} ${!asksServer(this.view) && html`data-text="${text}" data-status="${status}" data-kind="${kind}" data-turn="${turn}"`}><td>${taskLink(this.view, task)}</td><td class="wide">${kind}</td><td class="wide">${nameOf(task.issue.author)}</td><td class="wide ${turn}">${TURNS[turn]}</td><td class="amount">${budgetText(task)}</td><td class="amount wide">${timeOf(task.issue.updatedAt)}</td></tr>`,
    );
    return html`<tbody id="group-${status}" data-limit="${SHOWN.table}" data-if="any" ${size === 0 && "hidden"}><tr class="group"><th scope="rowgroup" colspan="6">${statusBadge(status)}<span class="size">${size}</span>${more}</th></tr>${items}</tbody>`;
  }

  private group(
    rows: readonly Row[],
    usual: number,
    narrowed: Partial<Filter>,
    show: (row: Row, marks: Content) => Html,
  ): { size: number; items: Content; more: Html } {
    const limit = limitOf(usual, this.filter);
    let size = 0;
    const items = rows.map((row) => {
      const isShown = row.isMatch && ++size <= limit;
      if (asksServer(this.view)) return isShown && show(row, null);
      return show(row, html`data-task="${row.task.issue.number}" ${!isShown && "hidden"}`);
    });
    const href = this.view.site.paths.page("tasks") + queryOf({ ...this.filter, ...narrowed, all: "1" });
    return {
      size,
      items,
      more: html`<a class="more" href="${href}" data-only="${narrowed.status ?? ""}" ${size <= limit && "hidden"}>Show all <span class="size">${size}</span></a>`,
    };
  }
}
