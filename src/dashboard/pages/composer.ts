import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { commentsOf } from "../../pipeline/history/timeline.ts";
import { nextActions } from "../../pipeline/next-actions.ts";
import type { IssueView } from "../model/issue-view.ts";
import { type Offer, offersOf } from "../model/offers.ts";
import { type Seen, SUBJECT_NAMES, SUBJECTS, seenIn, subjectsOf, unseenAmong } from "../model/subject.ts";
import type { Html, View } from "../site.ts";
import { type Content, withCode } from "./parts.ts";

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
  if (!viewer) return null;
  const { state, policy } = task.folded;
  const offers = offersOf(task);
  const others = offers.filter(({ isAwaited }) => !isAwaited);
  const wantsCode =
    task.basis === "records" && nextActions(state, policy).some((action) => action.do === "implement");
  // A browser drops a line break that opens a text area, so one is put there to be dropped.
  return html`<form id="composer" method="post" action="${site.paths.task(task.issue.number)}">
    ${subjectFields(subjectsOf(state), draft)}${formFields(view, draft, commentsOf(task.issue).at(-1)?.id ?? "0")}
    <textarea id="text" name="text" rows="2" aria-label="Comment" placeholder="A comment${offers.length > 0 && ", or the notes, reason or amount for a command"}">${`\n${draft?.fields.text ?? ""}`}</textarea>
    <div id="buttons" class="buttons">
      ${live?.canPush && wantsCode && html`<button id="push" name="say" value="push" data-leaves-text title="Stands in for writing the code">Push an empty commit</button>`}
      ${offers.filter(({ isAwaited }) => isAwaited).map((offer, index) => button(offer, index === 0 && isUrged(view, offer)))}
      <button id="comment" name="say" value="">Comment</button>
      ${!viewer.isWriter && offers.length > 0 && html`<span class="aside">${viewer.login} has no write access, so the bot will refuse a command.</span>`}
    </div>
    ${others.length > 0 && html`<details id="commands"><summary>Other commands</summary><dl class="commands">${others.map((offer) => html`<dt>${button(offer, false)}</dt><dd>${offer.effect}</dd>`)}</dl></details>`}
  </form>`;
}

/** A way to stop the work or to delete its files is offered, and not urged. */
function isUrged({ viewer }: View, { destroys }: Offer): boolean {
  return viewer?.isWriter === true && !destroys;
}

function button({ words, takes, effect, destroys }: Offer, isFirst: boolean): Html {
  return html`<button id="say-${words.replace(/\W/g, "-")}" class="command ${isFirst && "first"}" name="say" value="${words}" title="${effect}" ${destroys && html`data-confirm="${effect}"`} ${!takes && "data-leaves-text"}>${words}${takes && html` <i>${takes}</i>`}</button>`;
}
