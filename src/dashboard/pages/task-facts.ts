import { html } from "hono/html";
import { sourceOfResult } from "../model/clean-result.ts";
import type { IssueView } from "../model/issue-view.ts";
import { timeByStatus } from "../model/status-times.ts";
import { shownStatus } from "../model/summary.ts";
import type { Html, View } from "../site.ts";
import { type Content, span, statusBadge, taskLink } from "./parts.ts";

export function family(view: View, task: IssueView): Content {
  const { tasks } = view.site.source;
  const { number } = task.issue;
  const filed = task.folded.state.followUps?.proposals.map(({ issue }) => issue) ?? [];
  const numbersOf = (isKin: (other: IssueView) => boolean): number[] =>
    [...tasks.values()]
      .filter(isKin)
      .map(({ issue }) => issue.number)
      .sort((a, b) => a - b);
  const kin = {
    Source: [sourceOfResult(tasks, task) ?? []].flat(),
    Parent: [task.parent ?? []].flat(),
    Campaign: [task.folded.state.membership?.campaign ?? []].flat(),
    Experiments: task.folded.state.ledger?.entries.map(({ issue }) => issue) ?? [],
    Children: numbersOf(
      (other) => !other.result && (other.parent === number || filed.includes(other.issue.number)),
    ),
    "Clean results": numbersOf(
      ({ issue, result }) =>
        result !== null && (result.tagged === number || task.past.drafts.has(issue.number)),
    ),
  };
  const show = (relative: number): Html => {
    const other = tasks.get(relative);
    const href = view.site.targetsOf(task).issue(relative);
    if (!other) return html`<li>${href ? html`<a href="${href}">#${relative}</a>` : `#${relative}`}</li>`;
    return html`<li>${taskLink(view, other)} ${other.result ? html`<span class="label">${other.result.standing}</span>` : statusBadge(shownStatus(other))}</li>`;
  };
  return Object.entries(kin).map(
    ([title, numbers]) =>
      numbers.length > 0 && html`<h2>${title}</h2><ul class="kin">${numbers.map(show)}</ul>`,
  );
}

export function times({ now }: View, task: IssueView): Content {
  const spent = task.basis === "records" ? [...timeByStatus(task, now)] : [];
  const rows = spent.map(([status, time]) => html`<dt>${statusBadge(status)}</dt><dd>${span(time)}</dd>`);
  return rows.length > 0 && html`<h2>Time in each status</h2><dl>${rows}</dl>`;
}
