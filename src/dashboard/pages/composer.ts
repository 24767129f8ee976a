import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { count } from "../../messages/text/format.ts";
import { commentsOf, isAtOrAfter } from "../../pipeline/history/timeline.ts";
import { nextActions } from "../../pipeline/next-actions.ts";
import { liveJob } from "../../pipeline/state/state-queries.ts";
import { isFinal } from "../../protocol/names.ts";
import { failuresOf, keyOf } from "../model/cells.ts";
import { promoterOf } from "../model/clean-result.ts";
import type { IssueView } from "../model/issue-view.ts";
import { type Offer, offersOf } from "../model/offers.ts";
import { type Seen, SUBJECT_NAMES, SUBJECTS, seenIn, subjectsOn, unseenAmong } from "../model/subject.ts";
import type { Html, View } from "../site.ts";
import { type Content, withCode } from "./parts.ts";
import { cellLink } from "./run.ts";

const FAILURES_SHOWN = 10;
const NO_RETRY_YET = "Retry is possible once this job has ended.";

/** What a form comes back with: what somebody wrote and had seen, and why it was not posted. */
export interface Draft {
  readonly fields: Readonly<Record<string, string>>;
  readonly problem: string;
}

/** What every form that posts carries: as whom, and a name for this one post. `after` is the newest comment shown. */
export function formFields({ viewer }: View, draft: Draft | undefined, after = ""): Html {
  return html`<input type="hidden" name="as" value="${viewer?.login}"><input type="hidden" name="once" value="${draft?.fields.once || `${after}-${randomUUID()}`}">
    <p id="problem" class="problem" role="alert">${draft?.problem && withCode(draft.problem)}</p>`;
}

/** The form goes on naming what was first shown, so the server refuses a click that was meant for that. */
function subjectFields(now: Seen, draft: Draft | undefined): Html {
  const given = seenIn(draft?.fields ?? {});
  const seen = Object.fromEntries(SUBJECT_NAMES.map((name) => [name, given[name] || now[name]]));
  // The version is in the id, so that a tick is never carried over to a later one.
  const ticks = unseenAmong(now, seen).map(
    (name) =>
      html`<p class="problem">${SUBJECTS[name].changed} <label class="tick"><input type="checkbox" id="read-${name}-${now[name]}" name="read-${name}" value="${now[name]}"> I have read the new one</label></p>`,
  );
  return html`${SUBJECT_NAMES.map((name) => html`<input type="hidden" id="seen-${name}" name="${name}" value="${seen[name]}" data-seen>`)}<div id="outdated" role="alert">${ticks}</div>`;
}

export function composer(view: View, task: IssueView, draft: Draft | undefined): Content {
  const { viewer, live, site } = view;
  if (!viewer) return failureList(view, task, []);
  const { state, policy } = task.folded;
  const promoter = promoterOf(site.source.tasks, task);
  const all = promoter ? offersOf(promoter).filter(({ words }) => words === "promote") : offersOf(task);
  const offers = all.filter(({ cell }) => cell === undefined);
  const others = offers.filter(({ isAwaited }) => !isAwaited);
  const wantsCode =
    task.basis === "records" && nextActions(state, policy).some((action) => action.do === "implement");
  const hint = `A comment${offers.some(({ takes }) => takes) ? ", or the notes, reason or amount for a command" : ""}`;
  return form(
    view,
    task,
    html`${failureList(view, task, all)}${textBox(view, task, draft, hint)}
    <div id="buttons" class="buttons">
      ${live?.canPush && wantsCode && html`<button id="push" name="say" value="push" data-leaves-text title="Stands in for writing the code">Push an empty commit</button>`}
      ${offers.filter(({ isAwaited }) => isAwaited).map((offer, index) => button(offer, index === 0 && isUrged(view, offer)))}
      <button id="comment" name="say" value="">Comment</button>
      ${!viewer.isWriter && offers.length > 0 && html`<span class="aside">${viewer.login} has no write access, so the bot will refuse a command.</span>`}
    </div>
    ${others.length > 0 && html`<details id="commands"><summary>Other commands</summary><dl class="commands">${others.map((offer) => html`<dt>${button(offer, false)}</dt><dd>${offer.effect}</dd>`)}</dl></details>`}`,
  );
}

/** For the page of a cell that has failed. */
export function cellComposer(view: View, task: IssueView, name: string): Content {
  const offers = view.viewer ? offersOf(task).filter(({ cell }) => cell === "" || cell === name) : [];
  if (offers.length === 0) return null;
  const buttons = offers.map((offer) => button(offer, false, offer.cell ? "/drop" : offer.words));
  const wait = offers.every(({ cell }) => cell) && html`<span class="aside">${NO_RETRY_YET}</span>`;
  return html`<section id="next" aria-label="Retry or drop">${form(view, task, html`${textBox(view, task, undefined, "The reason, if you drop this cell")}<div class="buttons">${buttons}${wait}</div>`)}</section>`;
}

function form({ site }: View, { issue }: IssueView, content: Html): Html {
  return html`<form id="composer" method="post" action="${site.paths.task(issue.number)}">${content}</form>`;
}

function textBox(view: View, task: IssueView, draft: Draft | undefined, hint: string): Html {
  const ids = [task, promoterOf(view.site.source.tasks, task) ?? task].map(
    ({ issue }) => commentsOf(issue).at(-1)?.id ?? "0",
  );
  const newest = ids.reduce((a, b) => (isAtOrAfter(a, b) ? a : b));
  // A browser drops a line break that opens a text area, so one is put there to be dropped.
  return html`${subjectFields(subjectsOn(task), draft)}${formFields(view, draft, newest)}
    <textarea id="text" name="text" rows="2" aria-label="Comment" placeholder="${hint}">${`\n${draft?.fields.text ?? ""}`}</textarea>`;
}

function failureList(view: View, task: IssueView, offers: readonly Offer[]): Content {
  const { titles, unnamed, haveFailed } = failuresOf(task);
  if (titles.length === 0 || isFinal(task.status)) return null;
  const beside = (name: string, label: string): Content => {
    const offer = offers.find(({ cell }) => cell === name);
    return offer && button(offer, false, label);
  };
  const rows = titles
    .slice(0, FAILURES_SHOWN)
    .map((title) => html`<li>${cellLink(view, task, title)}${beside(title, "/drop")}</li>`);
  const rest = titles.length + unnamed - rows.length;
  const retry = liveJob(task.folded.state)
    ? view.viewer && html`<span class="aside">${NO_RETRY_YET}</span>`
    : beside("", "retry unfinished");
  return html`<div id="failures"><header><h3>${haveFailed ? "Failed cells" : "Cells that did not finish"}</h3>${retry}</header><ul>${rows}</ul>${rest > 0 && html`<p class="aside">And ${count(rest, "more cell")}.</p>`}</div>`;
}

/** A way to stop the work or to delete its files is offered, and not urged. */
function isUrged({ viewer }: View, { destroys }: Offer): boolean {
  return viewer?.isWriter === true && !destroys;
}

function button({ words, takes, effect, destroys, cell }: Offer, isFirst: boolean, label = words): Html {
  return html`<button id="say-${cell ? keyOf(cell) : words.replace(/\W/g, "-")}" class="command ${isFirst && "first"}" name="say" value="${words}" title="${effect}" ${cell && html`aria-label="${label} ${takes}, for ${cell}"`} ${destroys && html`data-confirm="${effect}"`} ${!takes && "data-leaves-text"}>${label}${takes && html` <i>${takes}</i>`}</button>`;
}
