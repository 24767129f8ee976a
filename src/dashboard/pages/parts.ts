import { html } from "hono/html";
import { dollars, duration, hours } from "../../messages/text/format.ts";
import type { Actor } from "../../pipeline/history/timeline.ts";
import type { Verdict } from "../../protocol/reviews/verdicts.ts";
import type { ShownStatus } from "../filter.ts";
import { type IssueView, perTask } from "../model/issue-view.ts";
import { hasEarlierPlans, hoursOf } from "../model/usage.ts";
import type { Html, View } from "../site.ts";

// `html` escapes every string that is put into it. Attributes must be quoted for that to hold.

export type Content = Html | string | false | null | undefined | readonly Content[];

export function statusBadge(status: ShownStatus): Html {
  return html`<span class="status s-${status}">${status}</span>`;
}

export function verdictBadge({ word, passed }: Verdict, counts = true): Html {
  return html`<span class="badge ${!counts ? "void" : passed ? "good" : "bad"}">${word}</span>`;
}

export function nameOf({ login, bot }: Actor): string {
  return bot ? `${login}[bot]` : login;
}

/** The browser turns it into "5 min ago". An export has no times. */
export function timeOf(at: number): Content {
  const stamp = new Date(at).toISOString();
  return at > 0 && html`<time datetime="${stamp}">${stamp.slice(0, 10)}</time>`;
}

export function span(milliseconds: number): string {
  const days = milliseconds / 86_400_000;
  return days < 2
    ? duration(milliseconds / 1000)
    : `${days.toLocaleString("en-US", { maximumFractionDigits: 1 })} days`;
}

/** `dollars` writes Markdown. */
export function money(usd: number): string {
  return dollars(usd).replace("\\", "");
}

export function titleOf({ issue }: IssueView): string {
  return issue.title.trim() || "(no title)";
}

/** As on GitHub, a code span is the only Markdown that a title has. */
export function withCode(title: string): Content {
  return title
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 === 1 ? html`<code>${piece}</code>` : piece));
}

export function taskLink({ site }: View, task: IssueView): Html {
  const { number } = task.issue;
  return html`<a class="task" href="${site.paths.task(number)}"><span class="number">#${number}</span> ${withCode(titleOf(task))}</a>`;
}

export function bar(value: number, most: number, label: string): Html {
  return html`<progress class="${value > most ? "over" : ""}" max="${most || 1}" value="${value}" aria-label="${label}"></progress>`;
}

/** Only a job measures its hours. */
export function usedOf(task: IssueView): string {
  const { jobs, plan } = task.folded.state;
  return task.basis === "records" && (jobs.length > 0 || plan?.spec) ? hours(hoursOf(task).used) : "—";
}

/** Remembered, since formatting numbers is the slowest part of a long list. */
export const budgetText = perTask((task): string => {
  const { approved, used } = hoursOf(task);
  const planned = task.folded.state.plan?.gpuHours;
  if (approved > 0 || used > 0)
    return `${usedOf(task)} of ${hours(approved)}${hasEarlierPlans(task) ? " in all plans" : ""}`;
  return typeof planned === "number" ? `${hours(planned)} planned` : "";
});

export function section(id: string, title: string, content: Content, aside: Content = null): Html {
  return html`<section id="${id}" aria-labelledby="${id}-title">
    <header><h2 id="${id}-title">${title}</h2>${aside && html`<span class="aside">${aside}</span>`}</header>
    ${content}
  </section>`;
}

const LONG_TEXT = 1_200;

/** A panel that shows only the start of a long text, until its reader asks for the rest. */
export function clipped(id: string, length: number, text: Content): Html {
  const isLong = length > LONG_TEXT;
  return html`<div class="panel text ${isLong && "clipped"}">
    ${isLong && html`<input type="checkbox" id="${id}" class="unseen"><label for="${id}">Show the whole text</label>`}${text}
  </div>`;
}

export function empty(text: Content): Html {
  return html`<p class="empty">${text}</p>`;
}

/** A name on its own is both the value and the label. */
export function options(
  values: readonly (string | readonly [value: string, label: string])[],
  chosen: string,
): Html[] {
  return values
    .map((one) => (typeof one === "string" ? [one, one] : one))
    .map(
      ([value, label]) => html`<option value="${value}" ${value === chosen && "selected"}>${label}</option>`,
    );
}

export function searchBox(q: string, label = "Search"): Html {
  return html`<input id="q" type="search" name="q" value="${q}" placeholder="${label} (press /)" aria-label="${label}" autocomplete="off">`;
}
